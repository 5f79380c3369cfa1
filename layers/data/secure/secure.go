// Package secure holds what the connectors that reach a server share: the parameters account,
// tls and ca, and what follows from them.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The parameters. They are fixed, so that no command can send credentials elsewhere.
var (
	AccountParam = sdk.Param{
		Name: "account", Type: sdk.StringParam, Fixed: true,
		Doc: "The name of the account that holds the credentials.",
	}
	TLSParam = sdk.Param{
		Name: "tls", Type: sdk.BoolParam, Fixed: true,
		Doc: "Whether to use TLS. It is on by default with ca, or if the account has a cert.",
	}
	CAParam = sdk.Param{
		Name: "ca", Type: sdk.PathParam, Fixed: true,
		Doc: "A PEM file of the authorities that vouch for the server, instead of the system's.",
	}
)

// Params returns a connector's own parameters, followed by account, tls and ca.
func Params(own ...sdk.Param) sdk.Params {
	return append(append(sdk.Params{}, own...), AccountParam, TLSParam, CAParam)
}

// TLS returns a client's configuration, or nil if the opening does not ask for TLS.
// It reads the file ca, so a connector's Check should call it too.
func TLS(o sdk.Opening) (*tls.Config, error) {
	identity, err := Identity(o)
	if err != nil {
		return nil, err
	}
	ca := o.With[CAParam.Name].Text
	switch asked, given := o.With[TLSParam.Name]; {
	case asked.Bool():
	case ca == "" && identity == nil:
		return nil, nil
	case given:
		return nil, errors.New("tls is false, but ca or the account's cert needs it; remove one of the two")
	}
	config := &tls.Config{Certificates: identity}
	if ca != "" {
		config.RootCAs, err = Authorities(ca)
	}
	return config, err
}

// Authorities reads a PEM file of certificates to trust.
func Authorities(ca string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(ca)
	if err != nil {
		return nil, fmt.Errorf("ca: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ca: %s holds no certificate in PEM form", ca)
	}
	return pool, nil
}

// Identity returns the account's certificate with its key, or nil if it has neither.
func Identity(o sdk.Opening) ([]tls.Certificate, error) {
	cert, key := o.Account["cert"].Reveal(), o.Account["key"].Reveal()
	if cert == "" && key == "" {
		return nil, nil
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("account %s needs a cert and its key, both in PEM form: %w", o.With[AccountParam.Name].Text, err)
	}
	return []tls.Certificate{pair}, nil
}

// Authorize puts the account's token, or its user and password, into a request.
func Authorize(r *http.Request, o sdk.Opening) error {
	switch a, name := o.Account, o.With["account"].Text; {
	case strings.ContainsFunc(a["token"].Reveal(), func(c rune) bool { return c <= ' ' || c > '~' }):
		return fmt.Errorf("the token of account %s has a space or another character that cannot go in a header; set it again", name)
	case a["token"] != "":
		r.Header.Set("Authorization", "Bearer "+a["token"].Reveal())
	case a["user"] != "":
		r.SetBasicAuth(a["user"].Reveal(), a["password"].Reveal())
	case name != "" && (a["cert"] == "" || r.URL.Scheme != "https"):
		return fmt.Errorf("account %s needs a token, a user and password, or for https a cert and key", name)
	}
	return nil
}

// CheckURL refuses credentials in the named parameter, which holds addresses, with or without a
// scheme, between commas. It does not repeat them. A connector's Validate calls it before
// anything that quotes the value.
func CheckURL(with sdk.Values, name string) error {
	// A password may hold any character, so this goes by the @ alone: a parser would take
	// nats://ann:12/34@host for a path on the host ann.
	if strings.Contains(with[name].Text, "@") {
		return fmt.Errorf("%s holds credentials, which would show in status and logs; keep them with qmctl account set, "+
			"and name that under account (any other @ is written %%40)", name)
	}
	return nil
}
