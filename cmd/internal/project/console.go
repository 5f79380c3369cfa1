package project

import (
	"net/url"

	"github.com/google/renameio/v2"
)

// Cockpits returns the file of the console's cockpits.
func (s State) Cockpits() string { return s.path("cockpits.json") }

// KeepConsolePort notes the port of the address at which a browser signs in.
func (s State) KeepConsolePort(address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path("console_port"), []byte(parsed.Port()+"\n"), 0o600)
}

// ConsolePort returns the port that was last kept.
func (s State) ConsolePort() (string, error) { return s.read("console_port") }
