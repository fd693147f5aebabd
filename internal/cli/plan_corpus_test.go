package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/slackwater-dev/slackwater/internal/cli"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func TestPlanDrainAccountsForEveryPodOfARealCluster(t *testing.T) {
	corpus := os.Getenv("SLACKWATER_CORPUS")
	if corpus == "" {
		t.Skip("SLACKWATER_CORPUS is not set")
	}
	ask := func(answer any, args ...string) {
		t.Helper()
		var stdout, stderr bytes.Buffer
		args = append(args, "--from", filepath.Join(corpus, "dump-doks-api"), "-o", "json")
		if code := cli.Run(t.Context(), args, cli.Streams{Out: &stdout, Err: &stderr}); code != cli.ExitOK {
			t.Fatalf("%q exits %d: %s", args, code, &stderr)
		}
		if err := json.Unmarshal(stdout.Bytes(), answer); err != nil {
			t.Fatal(err)
		}
	}
	var report result.NodeReport
	if ask(&report, "slackwater", "nodes"); len(report.Nodes) == 0 {
		t.Fatal("the dump has no nodes")
	}
	for _, node := range report.Nodes {
		var plan result.Plan
		ask(&plan, "slackwater", "plan", "drain", node.Name, "--ignore-daemonsets", "--delete-emptydir-data", "--force")
		var listed int64
		for _, pod := range plan.Pods {
			if pod.From != nil && *pod.From == node.Name {
				listed++
			}
			if pod.Action == result.Evict && pod.To != nil && *pod.To == node.Name {
				t.Errorf("%s goes back to %s", pod.Pod, node.Name)
			}
		}
		if listed < node.Requested.Pods {
			t.Errorf("the plan lists %d of the %d pods on %s", listed, node.Requested.Pods, node.Name)
		}
		if plan.Certain {
			t.Errorf("the plan for %s is certain, although the cluster is far older than the scheduler", node.Name)
		}
	}
}
