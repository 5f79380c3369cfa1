package api

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/command"
)

const (
	linkLifetime    = 10 * time.Minute
	sessionLifetime = 24 * time.Hour
	// maxLinks is how many unused links a token may have; a further one ends the oldest.
	maxLinks = 32

	sessionPrefix = "qms1."
)

// session returns a token for a browser that stands for the token with that hash. It is signed and
// not stored, so it outlives a restart. It is no cookie, which a browser would send to every port of the machine.
func (a Access) session(hashed string, ends int64) string {
	claim := fmt.Sprintf("%s%s.%d", sessionPrefix, hashed, ends)
	signature := hmac.New(sha256.New, []byte(a.Token))
	signature.Write([]byte(claim))
	return fmt.Sprintf("%s.%x", claim, signature.Sum(nil))
}

func isSession(token string) bool { return strings.HasPrefix(token, sessionPrefix) }

func (a Access) holderOfSession(session string) (holder Holder, known bool) {
	hashed, rest, _ := strings.Cut(strings.TrimPrefix(session, sessionPrefix), ".")
	seconds, _, _ := strings.Cut(rest, ".")
	ends, _ := strconv.ParseInt(seconds, 10, 64) // else it has ended
	switch {
	case time.Now().Unix() >= ends || !hmac.Equal([]byte(session), []byte(a.session(hashed, ends))):
		return Holder{}, false
	case hashed == hash(a.Token):
		return owner, true
	}
	return a.holderOfHash(hashed)
}

// links holds the sign-in links that have not been used.
type links struct {
	access Access

	mu     sync.Mutex
	unused map[string][]link // by the hash of the token that asked, oldest first
}

type link struct {
	hashedCode string
	expires    time.Time
}

func (l *links) add(token string, expires time.Time) (code string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unused == nil {
		l.unused = map[string][]link{}
	}
	code, asker := rand.Text(), hash(token)
	own := append(l.unused[asker], link{hash(code), expires}) //nolint:gocritic // stored below
	l.unused[asker] = own[max(0, len(own)-maxLinks):]
	return code
}

// take returns the hash of the token that asked for a code, once.
func (l *links) take(code string) (asker string, valid bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hashed := hash(code)
	for asker, own := range l.unused {
		if at := slices.IndexFunc(own, func(k link) bool { return k.hashedCode == hashed && time.Now().Before(k.expires) }); at >= 0 {
			l.unused[asker] = slices.Delete(own, at, at+1)
			return asker, true
		}
	}
	return "", false
}

// redeem answers with a session for a link's code, which comes as a bearer token.
func (l *links) redeem(w http.ResponseWriter, r *http.Request) {
	asker, valid := l.take(tokenIn(r.Header.Get("Authorization")))
	if !valid {
		refuse(w)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(map[string]string{"token": l.access.session(asker, time.Now().Add(sessionLifetime).Unix())})
}

// Link signs one browser in to the web console.
type Link struct {
	URL     string    `json:"url" doc:"Relative to the host's address."`
	Expires time.Time `json:"expires"`
	Holder
}

// Session says who is calling, and what they may order.
type Session struct {
	Holder
	Commands []command.Op `json:"commands" nullable:"false" doc:"Those that the role may give, of the ones that are not the administrator's alone."`
}

type linkRequest struct {
	Authorization string `header:"Authorization" hidden:"true"`
}

func (c Console) sessionRoutes(api huma.API) {
	huma.Post(api, "/links", c.link, allow(Designer, Manager, Application))
	huma.Get(api, "/session", describeSession, allow(Designer, Manager, Application))
}

func (c Console) link(ctx context.Context, request *linkRequest) (*body[Link], error) {
	token := tokenIn(request.Authorization)
	if isSession(token) {
		return nil, huma.Error403Forbidden("a session cannot prolong itself; ask for the link with a token")
	}
	if c.Linked != nil {
		c.Linked()
	}
	expires := time.Now().Add(linkLifetime)
	// In the fragment, which reaches no log or proxy, and which a preview of the link does not use up.
	return reply(Link{URL: consolePath + "#code=" + c.links.add(token, expires), Expires: expires, Holder: holderOf(ctx)}, nil)
}

func describeSession(ctx context.Context, _ *struct{}) (*body[Session], error) {
	session := Session{Holder: holderOf(ctx), Commands: []command.Op{}}
	for op, roles := range commandRoles {
		if session.may(string(op), roles) == nil {
			session.Commands = append(session.Commands, op)
		}
	}
	slices.Sort(session.Commands)
	return reply(session, nil)
}

// Link returns a link with the address by which the client reaches the host.
func (c *Client) Link(ctx context.Context) (Link, error) {
	link, err := call[Link](ctx, c, http.MethodPost, "links", nil, nil)
	link.URL = strings.TrimSuffix(c.base.String(), "/") + link.URL
	return link, err
}
