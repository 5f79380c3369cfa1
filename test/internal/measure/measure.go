// Package measure finds what a process and its children cost, on Linux.
package measure

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Cost is what some work took. Memory is the sum of each process's peak, in bytes.
type Cost struct {
	Wall, Processor time.Duration
	Memory          uint64
	// Descriptors are those that the first process has open afterwards, where a caller counts them.
	Descriptors int
}

// Run runs a command to its end. Output that goes nowhere else is part of the error.
func Run(command *exec.Cmd) (Cost, error) {
	wait, err := Start(command)
	if err != nil {
		return Cost{}, err
	}
	return wait()
}

// Start is Run in two steps. The caller must call wait, once.
func Start(command *exec.Cmd) (wait func() (Cost, error), err error) {
	var output bytes.Buffer
	command.Stdout, command.Stderr = cmp.Or[io.Writer](command.Stdout, &output), cmp.Or[io.Writer](command.Stderr, &output)
	began := time.Now()
	if err := command.Start(); err != nil {
		return nil, err
	}
	var cost Cost
	var failure error
	ended, memory := make(chan struct{}), make(chan uint64)
	go func() {
		failure = command.Wait()
		cost.Wall = time.Since(began)
		close(ended)
	}()
	go func() { memory <- watchMemory(command.Process.Pid, ended) }()
	return func() (Cost, error) {
		cost.Memory = <-memory
		cost.Processor = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		if failure != nil {
			return cost, fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), failure, &output)
		}
		return cost, nil
	}, nil
}

// watchMemory looks often at first, as some commands take only milliseconds.
// The peak that the kernel reports at the end is of no use: it starts from the parent's.
func watchMemory(root int, ended <-chan struct{}) (sum uint64) {
	peaks := map[int]uint64{}
	for pause := time.Millisecond; ; pause = min(pause*5/4, 20*time.Millisecond) {
		select {
		case <-time.After(pause):
			for _, pid := range family(root) {
				// A child has its parent's memory until it runs a program of its own, so the first sight of one does not count.
				if _, seen := peaks[pid]; !seen && pid != root {
					peaks[pid] = 0
				} else if peak := PeakMemory(pid); peak > 0 {
					sum, peaks[pid] = sum+peak-peaks[pid], peak
				}
			}
		case <-ended:
			return sum
		}
	}
}

// During returns what a running process and its children spend while work is done.
// The peaks are those since each process began.
func During(pid int, work func() error) (Cost, error) {
	before, began := ProcessorTime(pid), time.Now()
	err := work()
	cost := Cost{Wall: time.Since(began), Processor: ProcessorTime(pid) - before}
	for _, member := range family(pid) {
		cost.Memory += PeakMemory(member)
	}
	return cost, err
}

// ProcessorTime returns what a process and its children have spent. That of ended children comes in steps of 10 ms.
func ProcessorTime(root int) (sum time.Duration) {
	for _, pid := range family(root) {
		if process, err := procfs.NewProc(pid); err == nil {
			stat, _ := process.Stat() // it may have ended
			var own unix.Timespec
			_ = unix.ClockGettime(int32(^pid<<3|2), &own) // the clock that clock_getcpuclockid gives
			sum += time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*10*time.Millisecond
		}
	}
	return sum
}

// family returns a process and its children.
func family(pid int) []int { return append(Children(pid), pid) }

// Children returns the ids of a process's children.
func Children(pid int) (members []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			members = append(members, child)
		}
	}
	return members
}

// PeakMemory returns the most that a process has had resident, or 0 if it has ended.
func PeakMemory(pid int) uint64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return status.VmHWM
}

// Median returns the middle one of some values, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
