package provision

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

const (
	// ownPrefix begins the variables that an operator sets for the program.
	ownPrefix = "PROVISIONER_"
	// shownOutput is how many of the last bytes that it prints go into an error.
	shownOutput = 2000
)

// basics are the only other variables of the host that the program gets, as any might be a secret.
var basics = []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR"}

// run waits for the program no longer than the context lasts, but lets it finish, as half a start is worse than a whole one.
func (p *Provisioner) run(ctx context.Context, verb, name string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.Log.Info("running the provisioner", "order", verb+" "+name)
	ended := make(chan error, 1)
	go func() { ended <- p.execute(verb, name) }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s %s %s: %w", p.Program, verb, name, err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Provisioner) execute(args ...string) error {
	// A pipe would be held open by a worker that the program leaves running.
	output, err := os.CreateTemp("", "qm-provisioner")
	if err != nil {
		return err
	}
	defer output.Close()
	_ = os.Remove(output.Name()) // at worst an empty file stays

	ctx, cancel := context.WithTimeout(context.Background(), p.deadline())
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.environment(), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the terminal's reach
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it has not ended in %s", p.deadline())
	}
	if printed := tail(output); printed != "" {
		return fmt.Errorf("%w; it printed: %s", err, printed)
	}
	return err
}

func (p *Provisioner) environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(basics, name) && !strings.HasPrefix(name, ownPrefix)
	}), p.Env...)
}

func tail(file *os.File) string {
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	last := make([]byte, min(info.Size(), shownOutput))
	read, _ := file.ReadAt(last, info.Size()-int64(len(last))) // what could be read will do
	return strings.TrimSpace(strings.ToValidUTF8(string(last[:read]), ""))
}
