package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine/fault"
)

const tokensVersion = 1

// owner holds the token that the host makes for itself.
var owner = Holder{Name: string(Administrator), Role: Administrator}

var validHolder = regexp.MustCompile(`^[a-z0-9][a-z0-9_.@-]*$`)

// Tokens is a file of hashed tokens. It is read at each call, so a change is in force at once.
type Tokens struct{ File string }

// Grant is what is known of a token.
type Grant struct {
	Holder
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

type storedToken struct {
	Grant
	// SHA256 needs neither salt nor stretching, as a token has 128 random bits.
	SHA256 string `json:"sha256"`
}

type tokenFile struct {
	Version int           `json:"version"`
	Tokens  []storedToken `json:"tokens"`
}

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Create returns a new token, which cannot be had again. With a lifetime of 0 it never expires.
func (t Tokens) Create(holder Holder, lifetime time.Duration) (string, error) {
	switch {
	case len(holder.Name) > 64 || !validHolder.MatchString(holder.Name):
		return "", fmt.Errorf("%q is no name for a holder; use up to 64 small letters, digits and _.@-", holder.Name)
	case holder.Name == owner.Name:
		return "", fmt.Errorf("%s is the holder of .qm/token; choose another name", owner.Name)
	case !slices.Contains(Roles, holder.Role):
		return "", fmt.Errorf("no role %q; the roles are %s", holder.Role, spellRoles(Roles, ", "))
	case lifetime < 0:
		return "", fmt.Errorf("a token cannot last %s; give a time above zero", lifetime)
	}
	token, grant := "qm_"+rand.Text(), Grant{Holder: holder, Created: time.Now().UTC()}
	if lifetime > 0 {
		grant.Expires = grant.Created.Add(lifetime)
	}
	return token, t.update(func(stored []storedToken) ([]storedToken, error) {
		if slices.ContainsFunc(stored, func(s storedToken) bool { return s.Name == holder.Name }) {
			return nil, fmt.Errorf("%s has a token already; revoke that first, or choose another name", holder.Name)
		}
		return append(stored, storedToken{grant, hash(token)}), nil
	})
}

// Revoke ends a holder's token.
func (t Tokens) Revoke(name string) error {
	return t.update(func(stored []storedToken) ([]storedToken, error) {
		var names []string
		for i, s := range stored {
			if s.Name == name {
				return slices.Delete(stored, i, i+1), nil
			}
			names = append(names, s.Name)
		}
		return nil, fmt.Errorf("%q has no token%s", name, fault.Suggest(name, names))
	})
}

// List returns the grants, oldest first.
func (t Tokens) List() ([]Grant, error) {
	stored, err := t.read()
	grants := make([]Grant, len(stored))
	for i, s := range stored {
		grants[i] = s.Grant
	}
	return grants, err
}

// find returns the holder of the token with that hash, if it is in force.
func (t Tokens) find(hashed string) (holder Holder, found bool, err error) {
	stored, err := t.read()
	for _, s := range stored {
		if s.SHA256 == hashed && (s.Expires.IsZero() || time.Now().Before(s.Expires)) {
			return s.Holder, true, nil
		}
	}
	return Holder{}, false, err
}

func (t Tokens) read() ([]storedToken, error) {
	text, err := os.ReadFile(t.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file tokenFile
	if json.Unmarshal(text, &file) != nil || file.Version != tokensVersion {
		return nil, fmt.Errorf("%s is damaged, or not of version %d; delete it, and create the tokens again", t.File, tokensVersion)
	}
	return file.Tokens, nil
}

func (t Tokens) update(change func([]storedToken) ([]storedToken, error)) error {
	lock := flock.New(t.File + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	stored, err := t.read()
	if err != nil {
		return err
	}
	if stored, err = change(stored); err != nil {
		return err
	}
	text, err := json.MarshalIndent(tokenFile{tokensVersion, stored}, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(t.File, text, 0o600)
}
