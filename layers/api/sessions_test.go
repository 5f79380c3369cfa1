package api

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASessionHoldsOnlyAsItWasMade(t *testing.T) {
	access := Access{Token: "own", Tokens: Tokens{File: filepath.Join(t.TempDir(), "tokens.json")}}
	shop := Holder{Name: "shop", Role: Application}
	token, err := access.Tokens.Create(shop, 0)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now().Unix()
	session := access.session(hash(token), now+60)
	for session, want := range map[string]Holder{
		session:                             shop,
		access.session(hash("own"), now+60): owner,

		access.session(hash(token), now):                               {},
		access.session(hash("revoked"), now+60):                        {},
		Access{Token: "another's"}.session(hash(token), now+60):        {},
		strings.Replace(session, hash(token), hash("own"), 1):          {},
		strings.Replace(session, hash(token)+".", hash(token)+".9", 1): {},
		session[:len(session)-1]:                                       {},
		sessionPrefix:                                                  {},
		hash(token):                                                    {},
	} {
		if got, known := access.identify(bearer(session)); got != want || known != (want != Holder{}) {
			t.Errorf("%s is of %+v, want %+v", session, got, want)
		}
	}
	if _, err := (Console{}).link(t.Context(), &linkRequest{bearer(session)}); err == nil {
		t.Error("a session has been given a link")
	}
}

func TestALinkWorksOnceAndInTime(t *testing.T) {
	var l links
	soon := time.Now().Add(time.Minute)
	others, oldest := l.add("other", soon), l.add("own", soon)
	expired, fresh := l.add("own", time.Now()), l.add("own", soon)
	for range maxLinks - 2 {
		l.add("own", soon)
	}
	for i, attempt := range []struct {
		code string
		want int
	}{{"", 401}, {oldest, 401}, {expired, 401}, {fresh, 200}, {fresh, 401}, {others, 200}} {
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", bearer(attempt.code))
		if l.redeem(answer, request); answer.Code != attempt.want {
			t.Errorf("attempt %d: status %d, want %d", i, answer.Code, attempt.want)
		}
	}
}
