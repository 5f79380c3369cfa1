package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/hashicorp/go-plugin"
)

const (
	// exitWait is how long a process that has hung up gets to exit, and its output to end.
	exitWait = time.Second
	// socketBuffer lets a batch be sent with one write.
	socketBuffer = 1 << 20
)

// inherited is all that a plugin sees of the host's environment, which may hold secrets.
var inherited = []string{"PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "GOMAXPROCS", "GOGC", "GOMEMLIMIT"}

// errKilled is the cause when another than the host has killed the process.
var errKilled = errors.New("the process ended (signal: killed)")

type program struct {
	path   string
	name   string // as ps and errors show it
	args   []string
	verify func(path string) error // may be nil
}

func thisProgram() (program, error) {
	if startedAsPlugin() {
		return program{}, errors.New("this process was started as a plugin; call host.ServeIfChild first in main or TestMain")
	}
	path, err := executable()
	return program{path: path, name: os.Args[0]}, err
}

// process is a running plugin program with its sockets.
type process struct {
	tether
	cmd            *exec.Cmd
	stdout, stderr *printed
	plugins        plugin.ClientProtocol
}

// start runs the program. Its lines on standard output are offered to claim, then logged.
func (p *process) start(ctx context.Context, program program, env []string, log *slog.Logger, claim func(string) bool) error {
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	calls, theirCalls, err := socketPair()
	if err != nil {
		return err
	}
	defer theirCalls.Close()
	p.calls = calls
	notes, theirNotes, err := socketPair()
	if err != nil {
		return errors.Join(err, calls.Close())
	}
	defer theirNotes.Close()
	p.notes = notes

	p.stdout = &printed{log: log.With("stream", "stdout"), claim: claim}
	p.stderr = &printed{log: log.With("stream", "stderr")}
	p.cmd = &exec.Cmd{
		Path: program.path, Args: append([]string{program.name}, program.args...), Env: env,
		Stdout: p.stdout, Stderr: p.stderr, ExtraFiles: []*os.File{theirCalls, theirNotes},
		SysProcAttr: attributes(), WaitDelay: exitWait,
	}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	p.exited, p.measuring.Interval = make(chan struct{}), memoryInterval
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		p.stop(err)
		p.release()
		return explainExec(program, err)
	}
	return nil
}

func (p *process) run(started chan<- error) {
	defer close(p.exited)
	// The death signal comes when this thread ends, so no other goroutine may get to end it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := p.cmd.Start(); err != nil {
		started <- err
		return
	}
	p.pid = p.cmd.Process.Pid
	close(started)
	context.AfterFunc(p.ctx, func() {
		if p.cmd.Process.Kill() == nil {
			p.killGroup()
		}
		_ = p.calls.Close() // a call in flight returns, whoever else holds the other end
	})
	_ = p.cmd.Wait() // ProcessState says how it ended
	p.killGroup()
	p.stdout.end()
	p.stderr.end()
	end := fmt.Errorf("the process ended (%s)", p.cmd.ProcessState)
	if p.cmd.ProcessState != nil && p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		end = errKilled
	}
	p.stop(fmt.Errorf("%w%s", end, indented(p.stderr.telling())))
}

// killGroup ends what the plugin has started.
func (p *process) killGroup() { _ = syscall.Kill(-p.pid, syscall.SIGKILL) }

func explainExec(program program, err error) error {
	switch _, missing := os.Stat(program.path); {
	case errors.Is(missing, fs.ErrNotExist):
		return fmt.Errorf("plugin %s does not exist; build it, or correct its path", program.name)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("plugin %s is not an executable file; name the built program, and check its permissions", program.name)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("plugin %s is not a program for %s/%s; build it for this machine", program.name, runtime.GOOS, runtime.GOARCH)
	}
	return fmt.Errorf("cannot run plugin %s: %w", program.name, err)
}

// socketPair returns two connected sockets. The host's waits in the poller, and so holds no thread.
func socketPair() (ours, theirs *os.File, err error) {
	// Until they are marked, a process started by another goroutine would inherit them.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a socket for a plugin: %w", err)
	}
	for _, fd := range fds {
		syscall.CloseOnExec(fd)
		_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_SNDBUF, socketBuffer) // a smaller one works too
	}
	if err := syscall.SetNonblock(fds[0], true); err != nil {
		return nil, nil, errors.Join(err, syscall.Close(fds[0]), syscall.Close(fds[1]))
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
