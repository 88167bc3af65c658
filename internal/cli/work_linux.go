package cli

import (
	"runtime"
	"syscall"
)

// dieWithWorker has the kernel kill a program whose worker is killed: nobody
// keeps its hold, and its input may be cut short. Linux ties that to the thread
// that starts the program, so this goroutine keeps its thread until ended is called.
func dieWithWorker(program *syscall.SysProcAttr) (ended func()) {
	program.Pdeathsig = syscall.SIGKILL
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}
