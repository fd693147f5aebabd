package realnode

import (
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// The guard runs alone here, so a broken one harms nothing.
func TestGuardRefusesSharedNamespaces(t *testing.T) {
	host, err := hostNamespaces()
	if err != nil {
		t.Fatal(err)
	}
	const all = syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP
	for _, c := range []struct {
		want, env string
		flags     uintptr
	}{
		{"not PID 1", host, 0},
		{"the mnt namespace is the host's", host, all &^ syscall.CLONE_NEWNS},
		{"the net namespace is the host's", host, all &^ syscall.CLONE_NEWNET},
		{"the host's mnt namespace is unknown", "HOST_NAMESPACES=", all},
		{"went on", host, all},
	} {
		t.Run(c.want, func(t *testing.T) {
			cmd := exec.Command("/bin/sh", "-c", guardScript+"echo went on")
			cmd.Env, cmd.SysProcAttr = []string{c.env}, &syscall.SysProcAttr{Cloneflags: c.flags}
			out, err := cmd.CombinedOutput()
			if errors.Is(err, syscall.EPERM) {
				t.Skip("making namespaces needs root")
			}
			if !strings.HasSuffix(string(out), c.want+"\n") {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
}
