package realnode

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// listenInside listens on address's port in the network namespace of a process.
func listenInside(pid int, address string) (listener net.Listener, err error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	theirs, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	ours, err := os.Open("/proc/self/ns/net")
	if err != nil {
		return nil, err
	}
	defer ours.Close()

	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // unless it gets back home, the thread ends with this goroutine
		if err = unix.Setns(int(theirs.Fd()), unix.CLONE_NEWNET); err != nil {
			return
		}
		listener, err = net.Listen("tcp4", ":"+port) // its only interface, loopback, may not be up yet
		if unix.Setns(int(ours.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return listener, err
}

// relay forwards each connection to address, until the listener is closed.
func relay(listener net.Listener, address string) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			outside, err := net.Dial("tcp", address)
			if err != nil {
				return // the API server is restarting
			}
			go func() {
				_, _ = io.Copy(outside, inside)
				outside.Close()
			}()
			_, _ = io.Copy(inside, outside)
		}()
	}
}
