// Package account keeps named credentials in an encrypted file, or takes them from the environment.
package account

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// MaxValueBytes limits one field.
const MaxValueBytes = 64 << 10

const variablePrefix = "QM_ACCOUNT_"

// Fields lists what an account can hold. None has an underscore, so a variable has one reading.
var Fields = []string{"user", "password", "token", "creds", "nkey", "cert", "key"}

var validName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// CheckName does not repeat a wrong name, which may be a secret in the wrong place.
func CheckName(name string) error {
	if len(name) > 64 || !validName.MatchString(name) {
		return errors.New("an account's name is a small letter, then up to 63 small letters, digits and underscores")
	}
	return nil
}

// CheckField does not repeat a wrong field, for the same reason.
func CheckField(field string) error {
	if !slices.Contains(Fields, field) {
		return fmt.Errorf("an account's fields are %s; a value never goes on the command line", strings.Join(Fields, ", "))
	}
	return nil
}

// Vault is a project's accounts. It reads its files at each call, and none unless it must.
type Vault struct {
	// File holds the stored accounts, encrypted to the key in KeyFile.
	File, KeyFile string
}

// Summary is what may be shown of an account.
type Summary struct {
	Name   string   `json:"name"`
	Fields []string `json:"fields"`
	// From is "environment" or "file".
	From string `json:"from"`
}

// Get returns an account. One in the environment hides the whole of a stored one.
func (v Vault) Get(name string) (sdk.Account, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if account := fromEnvironment()[name]; account != nil {
		return account, nil
	}
	stored, err := v.read()
	if err != nil {
		return nil, fmt.Errorf("account %s: %w", name, err)
	}
	if stored[name] == nil {
		return nil, fmt.Errorf("there is no account %s; make it with qmctl account set %[1]s FIELD…, or set %s%s_FIELD",
			name, variablePrefix, strings.ToUpper(name))
	}
	return stored[name].secrets(), nil
}

// List describes the accounts that Get would find, by name.
func (v Vault) List() ([]Summary, error) {
	stored, err := v.read()
	found := map[string]Summary{}
	for name, values := range stored {
		found[name] = Summary{name, slices.Sorted(maps.Keys(values)), "file"}
	}
	for name, values := range fromEnvironment() {
		found[name] = Summary{name, slices.Sorted(maps.Keys(values)), "environment"}
	}
	summaries := slices.AppendSeq([]Summary{}, maps.Values(found))
	slices.SortFunc(summaries, func(a, b Summary) int { return strings.Compare(a.Name, b.Name) })
	return summaries, err
}

// Set stores some fields of an account, and keeps its others.
func (v Vault) Set(name string, fields sdk.Account) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return v.update(func(stored map[string]plain) error {
		if stored[name] == nil {
			stored[name] = plain{}
		}
		for field, value := range fields {
			if err := CheckField(field); err != nil {
				return err
			}
			if value == "" || len(value) > MaxValueBytes {
				return fmt.Errorf("the %s must have from 1 to %d bytes", field, MaxValueBytes)
			}
			stored[name][field] = []byte(value.Reveal())
		}
		return nil
	})
}

// Remove deletes a stored account.
func (v Vault) Remove(name string) error {
	return v.update(func(stored map[string]plain) error {
		if stored[name] == nil {
			return fmt.Errorf("no account %q is stored%s", name, fault.Suggest(name, slices.Sorted(maps.Keys(stored))))
		}
		delete(stored, name)
		return nil
	})
}

func fromEnvironment() map[string]sdk.Account {
	accounts := map[string]sdk.Account{}
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		rest, ours := strings.CutPrefix(variable, variablePrefix)
		for _, field := range Fields {
			if name, fits := strings.CutSuffix(strings.ToLower(rest), "_"+field); ours && fits && value != "" {
				if accounts[name] == nil {
					accounts[name] = sdk.Account{}
				}
				accounts[name][field] = sdk.Secret(value)
			}
		}
	}
	return accounts
}
