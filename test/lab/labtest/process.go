package labtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slackwater-dev/slackwater/test/lab/binaries"
	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

// BinaryVariable names a slackwater binary to test in place of a fresh build.
const BinaryVariable = "SLACKWATER_BIN"

// Binary returns the path of the slackwater program, building it once for all tests.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(BinaryVariable); path != "" {
		_, err := os.Stat(path) // This also tells go test not to reuse a result from another build.
		Must(t, err)
		return path
	}
	path, err := built()
	Must(t, err)
	return path
}

var built = sync.OnceValues(func() (string, error) { return binaries.Slackwater(context.Background()) })

// Tool returns the path of a program such as binaries.Helm, or skips the test and says why.
func Tool(t testing.TB, tool binaries.Tool) string {
	t.Helper()
	path, err := tool.Find(t.Context(), os.Stderr)
	if errors.Is(err, binaries.ErrNoTool) {
		t.Skip(err)
	}
	Must(t, err)
	return path
}

// Result is the outcome of a program.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or -1 if a signal ended the program.
	Code int
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs slackwater against the lab, to its end. A --kubeconfig among args overrides the administrator's.
func (l *Lab) Run(t testing.TB, args ...string) Result {
	t.Helper()
	return l.Spawn(t, args...).Wait(t)
}

// Spawn starts slackwater against the lab. It is killed when the test ends.
func (l *Lab) Spawn(t testing.TB, args ...string) *Process {
	t.Helper()
	return Spawn(t, l.Command(t, Binary(t), args...))
}

// Kubectl runs kubectl against the lab and returns its output. Failure ends the test.
func (l *Lab) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	result := Spawn(t, l.Command(t, l.KubectlPath, args...)).Wait(t)
	if result.Code != 0 {
		t.Fatalf("kubectl %s: %s", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// Command prepares any program for Spawn, with nothing in its environment but PATH, a home in the
// lab's folder and the lab's kubeconfig.
func (l *Lab) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.Dir, "TMPDIR=" + l.Dir, "KUBECONFIG=" + l.Kubeconfig}
	return cmd
}

// Process is a program that a test started.
type Process struct {
	*proc.Process
	cmd            *exec.Cmd
	stdout, stderr output
}

// Spawn starts cmd and collects its output. It is killed when the test ends, and its output logged
// if the test failed. A data race that it reports fails the test.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	// A shell starts background jobs with SIGINT ignored. Children inherit that, but not a handler.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	p := &Process{cmd: cmd}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.Process, err = proc.Start(cmd)
	Must(t, err)
	t.Cleanup(func() {
		running := !p.Exited()
		p.Kill()
		// A program that is killed, or meant to fail, cannot report a race by its exit code.
		if strings.Contains(p.Stderr(), "WARNING: DATA RACE") {
			t.Errorf("%s has a data race:\n%s", cmd, p.Stderr())
		}
		if running && t.Failed() {
			t.Logf("%s was still running: %s", cmd, p.result())
		}
	})
	return p
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stdout returns what the program has written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the program has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal, such as os.Interrupt for Ctrl-C.
func (p *Process) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatalf("signalling %s: %v\n%s", p.cmd, err, p.Stderr())
	}
}

// Wait waits for the program's end.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(2 * Patience):
		t.Fatalf("%s did not end in %s", p.cmd, 2*Patience)
	}
	return p.result()
}

// WaitFor waits until the program has written text to either stream.
func (p *Process) WaitFor(t testing.TB, text string) {
	t.Helper()
	Eventually(t, func() error {
		exited := p.Exited()
		if strings.Contains(p.Stderr(), text) || strings.Contains(p.Stdout(), text) {
			return nil
		}
		if exited {
			t.Fatalf("%s ended without writing %q: %s", p.cmd, text, p.result())
		}
		return fmt.Errorf("%s has not written %q", p.cmd, text)
	})
}

func (p *Process) result() Result {
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode()}
}

// output can be read while a program writes to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
