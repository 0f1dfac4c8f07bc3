package fleettest

import (
	"cmp"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// A network is a namespace with only loopback, and a thread in it. What that
// thread starts or listens on is in it too.
type network struct{ tasks chan func() }

func newNetwork(t testing.TB) *network {
	t.Helper()
	n := &network{make(chan func())}
	go func() {
		runtime.LockOSThread() // and the thread ends with the goroutine
		for task := range n.tasks {
			task()
		}
	}()
	t.Cleanup(func() { close(n.tasks) })
	if err := n.do(func() error { return unix.Unshare(unix.CLONE_NEWNET) }); err != nil {
		t.Skipf("a network namespace needs .ci/isolated: %v", err)
	}
	must(t, n.do(raiseLoopback))
	return n
}

func (n *network) do(task func() error) error {
	done := make(chan error)
	n.tasks <- func() { done <- task() }
	return <-done
}

func raiseLoopback() error {
	socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	request, err := unix.NewIfreq("lo")
	if err := cmp.Or(socketErr, err); err != nil {
		return err
	}
	defer unix.Close(socket)
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
