package proc_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

func TestChildDiesWithKilledParent(t *testing.T) {
	const role = "PROC_TEST_PARENT"
	if os.Getenv(role) != "" {
		child := exec.Command("sleep", "600")
		child.Stdout = os.Stdout
		p, err := proc.Start(child)
		if err != nil {
			t.Fatal(err)
		}
		os.Stdout.WriteString("started\n")
		<-p.Done()
		return
	}

	// The pipe reaches its end only when both the parent and its child are gone.
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), role+"=1"), write
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	_ = read.SetDeadline(time.Now().Add(time.Minute))
	line, _ := bufio.NewReader(read).ReadString('\n')
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if line != "started\n" {
		t.Fatalf("the parent wrote %q", line)
	}
	if _, err := io.ReadAll(read); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
