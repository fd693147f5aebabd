// Package proc starts child processes that never outlive their parent.
package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Process is a running child, in a process group of its own.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts cmd. Its process group is killed if this process ends first, even by SIGKILL.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.WaitDelay = time.Second // a grandchild may keep the output pipes open
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	cancel, err := AtExit(`kill -s KILL -- "-$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		cancel()
		close(p.done)
	}()
	return p, nil
}

// StartLogged is Start with the child's output appended to a file.
func StartLogged(cmd *exec.Cmd, path string) (*Process, error) {
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return Start(cmd)
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Kill ends the process and its group with SIGKILL, and waits for it.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // it may have ended just now
	}
	<-p.done
}

// AtExit has a shell run script, with args as $1 and so on, if this process ends before cancel is
// called. The shell waits on a pipe that the kernel closes however we end.
func AtExit(script string, args ...string) (cancel func(), err error) {
	guard := exec.Command("/bin/sh", append([]string{"-c", "read -r _ && exit; " + script, "lab-guard"}, args...)...)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, fmt.Errorf("starting a clean-up shell: %w", err)
	}
	return func() {
		_, _ = fmt.Fprintln(pipe)
		_ = guard.Wait()
	}, nil
}

// Tail returns the end of a log file, for an error message.
func Tail(path string) string {
	const keep = 3000
	data, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(data[max(0, len(data)-keep):])
}
