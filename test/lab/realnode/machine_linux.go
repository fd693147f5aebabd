package realnode

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

// startMachine runs cmd as PID 1 of new namespaces, from which only apiServer can be reached.
func startMachine(cmd *exec.Cmd, log, apiServer string) (*machine, error) {
	m := &machine{}
	if err := m.start(cmd, log, apiServer); err != nil {
		m.stop()
		return nil, err
	}
	return m, nil
}

func (m *machine) start(cmd *exec.Cmd, log, apiServer string) error {
	cgroup, err := m.makeCgroup()
	if err != nil {
		return err
	}
	defer cgroup.Close()
	host, err := hostNamespaces()
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, host)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		UseCgroupFD:  true,
		CgroupFD:     int(cgroup.Fd()),
		Cloneflags:   syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWCGROUP, // once inside the cgroup, so that it becomes the root
	}
	if m.Process, err = proc.StartLogged(cmd, log); errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSYS) {
		return fmt.Errorf("%w: making namespaces: %w", ErrUnavailable, err)
	} else if err != nil {
		return err
	}
	m.cleanups = append(m.cleanups, m.Kill)
	listener, err := listenInside(cmd.Process.Pid, apiServer)
	if err != nil {
		return fmt.Errorf("connecting the node to the API server: %w\n%s", err, proc.Tail(log))
	}
	m.cleanups = append(m.cleanups, func() { listener.Close() })
	go relay(listener, apiServer)
	return nil
}

// hostNamespaces is the variable by which guard.sh tells that it has left them.
func hostNamespaces() (string, error) {
	variable := "HOST_NAMESPACES="
	for _, kind := range []string{"mnt", "pid", "net", "uts", "ipc", "cgroup"} {
		id, err := os.Readlink("/proc/self/ns/" + kind)
		if err != nil {
			return "", err
		}
		variable += id + " "
	}
	return variable, nil
}

// makeCgroup makes a child of this process's own v2 cgroup, so that its limits bind the node too.
func (m *machine) makeCgroup() (*os.File, error) {
	parent, err := ownCgroup()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	dir, err := os.MkdirTemp(parent, "slackwater-lab-")
	if err != nil {
		return nil, fmt.Errorf("%w: making a cgroup: %w", ErrUnavailable, err)
	}
	// A cgroup can be removed only after its last process, deepest first.
	const remove = `for _ in 1 2 3 4 5 6 7 8 9 10; do find "$1" -depth -type d -exec rmdir {} + && break; sleep 1; done`
	m.cleanups = append(m.cleanups, func() { _ = exec.Command("/bin/sh", "-c", remove, "sh", dir).Run() })
	cancel, err := proc.AtExit(remove, dir)
	if err != nil {
		return nil, err
	}
	m.cleanups = append(m.cleanups, cancel)
	return os.Open(dir)
}

func ownCgroup() (string, error) {
	groups, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	if own := regexp.MustCompile(`(?m)^0::(.*)$`).FindSubmatch(groups); own != nil {
		for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
			var fs unix.Statfs_t
			if unix.Statfs(root, &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC {
				return filepath.Join(root, string(own[1])), nil
			}
		}
	}
	return "", errors.New("no cgroup v2 tree is mounted")
}
