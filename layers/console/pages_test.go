package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(t *testing.T, files fs.FS, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	http.StripPrefix("/", pages{files}).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return answer
}

func TestWithoutABundleTheAddressSaysHowToGetOne(t *testing.T) {
	text, err := built.ReadFile("built/absent.txt")
	answer := get(t, fstest.MapFS{"built/absent.txt": {Data: text}}, "/")
	if err != nil || answer.Code != http.StatusOK || !strings.Contains(answer.Body.String(), "make build") {
		t.Errorf("got %d %q, %v", answer.Code, answer.Body, err)
	}
}

func TestEachPageHasItsOwnNonceAndOnlyAssetsAreServed(t *testing.T) {
	files := fstest.MapFS{"built/bundle/index.html": {Data: []byte(noncePlace)}, "built/bundle/assets/a.js": {}, "built/absent.txt": {}}
	first, second := get(t, files, "/"), get(t, files, "/")
	if policy := first.Header().Get("Content-Security-Policy"); first.Body.String() == second.Body.String() ||
		!strings.Contains(policy, "'nonce-"+first.Body.String()+"'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the nonces are %s and %s, and the first policy is %s", first.Body, second.Body, policy)
	}
	for path, want := range map[string]int{"/assets/a.js": 200, "/assets/b.js": 404, "/assets/": 404, "/other": 404, "/assets/../../absent.txt": 400} {
		if got := get(t, files, path).Code; got != want {
			t.Errorf("%s: status %d, want %d", path, got, want)
		}
	}
}
