package api

import "net/http"

const consolePath = "/console/"

// Console is what the API needs for the web console.
type Console struct {
	// Pages serves its files. They need no token, as they name nothing of the project.
	Pages       http.Handler
	CockpitFile string
	// Linked, unless nil, is called for each sign-in link.
	Linked func()

	links *links
}

func (c Console) serveConsole(mux *http.ServeMux) {
	mux.HandleFunc("POST "+consolePath+"session", c.links.redeem)
	if c.Pages != nil {
		mux.Handle("GET "+consolePath, http.StripPrefix(consolePath, c.Pages))
		mux.Handle("GET /{$}", http.RedirectHandler(consolePath, http.StatusFound))
	}
}
