package api

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// recheckInterval is how soon a stream ends once its token has.
const recheckInterval = 500 * time.Millisecond

// Access says who is let in, and how.
type Access struct {
	// Token is the administrator's own.
	Token  string
	Tokens Tokens
	// Certificates turns TLS on.
	Certificates []tls.Certificate
	Log          *slog.Logger
}

func (a Access) log() *slog.Logger { return cmp.Or(a.Log, slog.New(slog.DiscardHandler)) }

func (a Access) identify(authorization string) (holder Holder, known bool) {
	token := tokenIn(authorization)
	if token == "" {
		return Holder{}, false
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1 {
		return owner, true
	}
	if isSession(token) {
		return a.holderOfSession(token)
	}
	return a.holderOfHash(hash(token))
}

func (a Access) holderOfHash(hashed string) (holder Holder, known bool) {
	holder, known, err := a.Tokens.find(hashed)
	if err != nil {
		a.log().Error("only the administrator's own token is let in", "cause", err)
	}
	return holder, known
}

func tokenIn(authorization string) string {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// admitting passes on the requests that have a token, with its holder, for as long as it is in force.
func (a Access) admitting(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		authorization := r.Header.Get("Authorization") // read once, as a handler may change the headers
		holder, known := a.identify(authorization)
		if !known {
			refuse(w)
			return
		}
		ctx, end := context.WithCancel(context.WithValue(r.Context(), holderKey{}, holder))
		defer end()
		go func() {
			defer end()
			for due := time.Tick(recheckInterval); known; {
				select {
				case <-ctx.Done():
					return
				case <-due:
					_, known = a.identify(authorization)
				}
			}
		}()
		next(w, r.WithContext(ctx))
	}
}

func refuse(w http.ResponseWriter) {
	// A stranger cannot hold the connection by announcing a body and not sending it.
	w.Header().Set("Connection", "close")
	w.Header().Set("WWW-Authenticate", "Bearer")
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(closeGrace))
	writeProblem(w, http.StatusUnauthorized, "the token is missing, wrong, expired or revoked; qmctl token create makes one")
}

// writeProblem answers as a route that fails would.
func writeProblem(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, why))
}

type holderKey struct{}

// holderOf returns who makes a request.
func holderOf(ctx context.Context) Holder {
	holder, _ := ctx.Value(holderKey{}).(Holder)
	return holder
}
