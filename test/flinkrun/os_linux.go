package flinkrun

import "syscall"

var mortal = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
