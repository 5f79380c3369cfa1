// Package console drives the web console in headless Chromium, against real hosts.
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/qualimaster/qualimaster/test/internal/built"
)

var (
	// binaries is the folder of qmd and qmctl.
	binaries string
	// browser is shared by all tests.
	browser context.Context
	// lacking says why the tests cannot run here.
	lacking error
)

func TestMain(m *testing.M) {
	status, err := prepareAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func prepareAndRun(m *testing.M) (status int, err error) {
	chromium, noChromium := findChromium()
	_, noNode := exec.LookPath("npm")
	if lacking = errors.Join(noChromium, noNode); lacking != nil {
		if os.Getenv("CI") != "" {
			return 1, lacking
		}
		return m.Run(), nil
	}
	if binaries, err = os.MkdirTemp("", "qm-binaries"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(binaries)
	if err := build(); err != nil {
		return 1, err
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		return 1, fmt.Errorf("starting %s: %w", chromium, err)
	}
	return m.Run(), chromedp.Cancel(browser)
}

func findChromium() (path string, err error) {
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

func build() error {
	if output, err := exec.Command("make", "-C", "../..", "console").CombinedOutput(); err != nil {
		return fmt.Errorf("make console: %w\n%s", err, output)
	}
	if err := built.Binaries(binaries); err != nil {
		return err
	}
	return os.Setenv("GORACE", os.Getenv("GORACE")+" halt_on_error=1")
}
