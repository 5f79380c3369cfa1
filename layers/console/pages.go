// Package console serves the web console, whose source is in web/.
package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

// built holds the bundle, if `make build` has made one.
//
//go:embed built
var built embed.FS

// policy lets a page load only the host's own files, talk only to the host, and turn no text into markup.
// The nonce is for the style sheets of the editor.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + noncePlace + "'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// noncePlace is what vite.config.ts puts in index.html.
const noncePlace = "NONCE-OF-THE-PAGE"

// Pages serves the console's files by their relative paths, and its page for the empty one.
func Pages() http.Handler { return pages{built} }

type pages struct{ files fs.FS }

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	nonce, header := rand.Text(), w.Header()
	header.Set("Content-Security-Policy", strings.Replace(policy, noncePlace, nonce, 1))
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	page, err := fs.ReadFile(p.files, "built/bundle/index.html")
	switch name := r.URL.Path; {
	case err != nil:
		http.ServeFileFS(w, r, p.files, "built/absent.txt")
	case name == "":
		header.Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.ReplaceAll(page, []byte(noncePlace), []byte(nonce))) // there is no one left to tell
	case strings.HasPrefix(name, "assets/") && !strings.HasSuffix(name, "/"):
		header.Set("Cache-Control", "max-age=31536000, immutable") // its name holds its hash
		http.ServeFileFS(w, r, p.files, "built/bundle/"+name)
	default:
		http.NotFound(w, r)
	}
}
