//go:build !linux

package flinkrun

import "syscall"

var mortal *syscall.SysProcAttr
