package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// patience is how long a process may take to get ready, or to stop, on a busy machine.
const patience = time.Minute

// Process is a program that can be killed, paused, and started again in the same folder.
// It dies with this one. Its methods are not for concurrent use.
type Process struct {
	Name    string
	Dir     string
	Command []string
	// Env is added to this process's variables.
	Env []string

	running *os.Process
	state   *os.ProcessState
	ended   chan struct{}
}

// Start starts the program, unless it runs, and does not wait for it to be ready.
func (p *Process) Start() error {
	if p.Runs() {
		return nil
	}
	log, err := os.OpenFile(p.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.Command[0], p.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, append(os.Environ(), p.Env...), log, log
	// In a session of its own, as a server is: Ctrl-C does not reach it, so its owner can stop things in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		runtime.LockOSThread() // Pdeathsig goes by the thread
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait()
		p.state = cmd.ProcessState
	}()
	if err := <-started; err != nil {
		<-ended
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	p.running, p.ended = cmd.Process, ended
	return nil
}

// Runs reports whether the process is there, paused or not.
func (p *Process) Runs() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.running != nil
	}
}

// PID is that of the latest start.
func (p *Process) PID() int { return p.running.Pid }

// Pause makes the process stand still, with its connections open.
func (p *Process) Pause() { p.signal(syscall.SIGSTOP) }

// Continue ends a pause.
func (p *Process) Continue() { p.signal(syscall.SIGCONT) }

// Kill returns once the process is gone.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	p.Wait()
}

// Stop sends SIGTERM, and is then Wait.
func (p *Process) Stop() int {
	p.signal(syscall.SIGTERM)
	p.Continue()
	return p.Wait()
}

// Wait returns the exit status, which is -1 after a signal. It kills a process that takes over a minute.
func (p *Process) Wait() int {
	if p.running == nil {
		return -1
	}
	defer time.AfterFunc(patience, func() { p.signal(syscall.SIGKILL) }).Stop()
	<-p.ended
	return p.state.ExitCode()
}

func (p *Process) signal(s syscall.Signal) {
	if p.running != nil {
		_ = p.running.Signal(s) // it may have ended
	}
}

// LogFile holds what the process has printed, over all its starts.
func (p *Process) LogFile() string { return filepath.Join(p.Dir, p.Name+".log") }

// Log returns the text of LogFile.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.LogFile())
	return string(text)
}

// Tail returns the last lines of Log.
func (p *Process) Tail(lines int) string {
	all := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Await asks until ready has no error. It gives up if the process ends, or after a minute.
func (p *Process) Await(ready func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		switch err := ready(); {
		case !p.Runs():
			return fmt.Errorf("%s has ended:\n%s", p.Name, p.Tail(20))
		case err == nil:
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("%s is not ready: %w\n%s", p.Name, err, p.Tail(20))
		}
	}
}

// configured makes a folder under parent for a process, with one file in it.
func configured(parent, name, file, text string, command ...string) (*Process, error) {
	p := &Process{Name: name, Dir: filepath.Join(parent, name), Command: command}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	return p, os.WriteFile(filepath.Join(p.Dir, file), []byte(text), 0o600)
}
