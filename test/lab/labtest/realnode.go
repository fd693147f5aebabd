package labtest

import (
	"errors"
	"os"
	"testing"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
	"github.com/slackwater-dev/slackwater/test/lab/realnode"
)

// NeedRealNode skips a test that could not start a real node, before it pays for a lab.
func NeedRealNode(t testing.TB) {
	t.Helper()
	skipUnavailable(t, realnode.Check())
}

// StartRealNode joins a real kubelet to the lab until the test ends, or skips the test and says why.
func (l *Lab) StartRealNode(t testing.TB, opts realnode.Options) *realnode.Node {
	t.Helper()
	node, err := realnode.Start(t.Context(), l.Lab, opts)
	skipUnavailable(t, err)
	t.Cleanup(func() {
		node.PowerOff()
		if t.Failed() {
			t.Logf("the log of node %s ends:\n%s", node.Name, proc.Tail(node.Log))
		}
	})
	return node
}

// skipUnavailable fails instead where root has named the node's programs: CI must not skip unseen.
func skipUnavailable(t testing.TB, err error) {
	t.Helper()
	expected := os.Getenv(realnode.DirVariable) != "" && os.Geteuid() == 0
	if errors.Is(err, realnode.ErrUnavailable) && !expected {
		t.Skip(err)
	}
	Must(t, err)
}
