// Package dist installs QualiMaster as a stranger would, and uses it outside the checkout. `make test-dist` runs it.
package dist

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const module = "github.com/qualimaster/qualimaster"

var release = flag.String("release", "", "the `folder` that make dist has filled")

// stranger has an empty folder. $RELEASE and $CHECKOUT are what there is to install from.
type stranger struct {
	*testing.T
	dir string
	env []string
}

func newStranger(t *testing.T) *stranger {
	if *release == "" {
		t.Skip("it takes minutes; run make test-dist")
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return &stranger{t, t.TempDir(), append(os.Environ(), "RELEASE="+*release, "CHECKOUT="+checkout, "ARCH="+runtime.GOARCH)}
}

// shell runs a script, expects it to succeed and to print some texts, and returns its output.
func (s *stranger) shell(script string, texts ...string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			s.Fatalf("%s: want %q in:\n%s", script, text, output)
		}
	}
	return strings.TrimSpace(string(output))
}

// use makes, tests and runs a project with the programs in a folder, and returns the page of their console.
func (s *stranger) use(bin, version string) (console string) {
	s.Helper()
	s.env = append(s.env, "PATH="+filepath.Join(s.dir, bin)+":/usr/bin:/bin")
	s.shell("qmd --version; qmctl version", "qmd version "+version+"\n", "qmctl version "+version+"\n")
	s.shell("qmctl init demo && qmctl -C demo test && qmd run demo", "2 passed, 0 failed", "tactic add_tasks", "12000 read, 12000 delivered")
	s.shell(`qmd run demo --stay >log & trap 'kill $! && wait' EXIT
		for _ in {1..600}; do qmctl -C demo status 2>/dev/null && break; sleep 0.1; done
		curl -fsS --noproxy '*' -o page "$(<demo/.qm/address)/console/"`, "; qmd "+version+"\n")
	return s.shell("cat page")
}

func (s *stranger) releasedVersion() string {
	return "v" + strings.Split(filepath.Base(s.shell(`ls "$RELEASE"/*_linux_$ARCH.tar.gz`)), "_")[1]
}

// expectPrefix checks a folder that is laid out like /usr.
func (s *stranger) expectPrefix(prefix string) {
	s.Helper()
	if page := s.use(prefix+"/bin", s.releasedVersion()); !strings.Contains(page, "<script") {
		s.Errorf("the console is missing:\n%s", page)
	}
	s.shell("cd " + prefix + `/share
		test -s doc/qualimaster/docs/guide.md -a -s doc/qualimaster/examples/bars/qm.yaml -a -s ../lib/systemd/system/qualimaster-host.service
		for program in qmd qmctl; do
			test -s zsh/vendor-completions/_$program -a -s fish/vendor_completions.d/$program.fish
			source bash-completion/completions/$program && complete -p $program
		done`)
	s.shell("diff -r demo/schemas " + prefix + "/share/qualimaster/schemas")
}

// dpkg installs it into a root of its own, and leaves this machine as it is.
func TestThePackage(t *testing.T) {
	s := newStranger(t)
	s.shell(`PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=dpkg.log --force-not-root --install "$RELEASE"/*_$ARCH.deb
		grep -h ExecStart root/usr/lib/systemd/system/*`, "=/usr/bin/qmd run", "=/usr/bin/qmd worker")
	s.expectPrefix("root/usr")
}

func TestTheArchive(t *testing.T) {
	s := newStranger(t)
	s.shell(`mkdir local && tar -xzf "$RELEASE"/*_linux_$ARCH.tar.gz -C local --strip-components 1`)
	s.expectPrefix("local")
}

// It installs the last commit. Other modules come from those that this machine has, so it needs no network.
func TestGoInstallFromAGitURL(t *testing.T) {
	s := newStranger(t)
	s.shell(fmt.Sprintf(`git init -q --bare origin
		git -C origin fetch -q "$CHECKOUT" HEAD:refs/tags/v1.2.3
		git -C origin update-ref HEAD v1.2.3
		export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/origin.insteadOf" GIT_CONFIG_VALUE_0=https://%[1]s
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOPRIVATE=%[1]s GOSUMDB=off
		GOMODCACHE=$PWD/modules GOBIN=$PWD/bin CGO_ENABLED=0 go install -trimpath -modcacherw %[1]s/cmd/{qmd,qmctl}@latest`, module))
	if page := s.use("bin", "v1.2.3"); !strings.Contains(page, "make build") {
		t.Errorf("the page does not say how to get the console:\n%s", page)
	}
}

func TestAnotherCheckoutGivesTheSameBytes(t *testing.T) {
	s := newStranger(t)
	s.shell(`cd "$RELEASE" && sha256sum --check SHA256SUMS`)
	if s.shell(`git -C "$CHECKOUT" status --porcelain`) != "" {
		t.Skip("the checkout has changes that are not committed")
	}
	s.shell(`umask 077 && git clone -q "$CHECKOUT" other
		TZ=Asia/Tokyo make -s -C other dist PLATFORMS=linux/$ARCH VERSION=` + s.releasedVersion())
	s.shell(`cat "$RELEASE/SHA256SUMS"`, strings.Split(s.shell("cat other/dist/SHA256SUMS"), "\n")...)
}
