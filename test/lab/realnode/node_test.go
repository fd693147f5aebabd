package realnode_test

import (
	"fmt"
	"testing"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
	"github.com/slackwater-dev/slackwater/test/lab/realnode"
)

func TestPodIsSignalledByAnEvictionButNotByAPowerCut(t *testing.T) {
	labtest.NeedRealNode(t)
	l := labtest.Start(t, lab.Options{})
	node := l.StartRealNode(t, realnode.Options{Labels: map[string]string{"pool": "spot"}})
	l.Create(t, fixture.Node("stand-in", "4", "8Gi"), fixture.Pod("app", fixture.NodeSelector("pool", "spot"), realnode.Shell(
		`trap 'echo SIGTERM >>$POD; exit' TERM; echo start >>$POD; sleep 600 & wait`, `echo preStop >>$POD`)))
	wrote := func(want string) {
		t.Helper()
		labtest.Eventually(t, func() error {
			got, err := node.ReadFile("app")
			if err == nil && got != want {
				err = fmt.Errorf("the pod wrote %q, want %q", got, want)
			}
			return err
		})
	}
	wrote("start\n")
	l.WaitReady(t)

	firstBoot := l.Node(t, node.Name).Status.NodeInfo.BootID
	labtest.Must(t, node.WipeDisk())
	labtest.Must(t, node.Boot(t.Context()))
	wrote("start\nstart\n")
	if l.Node(t, node.Name).Status.NodeInfo.BootID == firstBoot {
		t.Error("the boot ID survived a reboot")
	}

	l.Kubectl(t, "drain", node.Name, "--force")
	wrote("start\nstart\npreStop\nSIGTERM\n")
	if removals := l.Removals(t); len(removals) != 1 || !removals[0].Eviction {
		t.Errorf("removals are %+v, want one eviction", removals)
	}
}
