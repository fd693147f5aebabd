package differential

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slackwater-dev/slackwater/test/differential/observer"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// plan is the JSON that scripts read, as far as the test needs it.
type plan struct {
	Verdict   observer.Verdict
	Certain   bool
	Doubts    []string
	Seconds   *float64
	Pods      []plannedPod
	Workloads []plannedWorkload
	NewNodes  []struct{ Name string }
}

type plannedPod struct{ Outcome string }

type plannedWorkload struct {
	Workload    string
	State       observer.Health
	Recovers    bool
	DownSeconds *float64

	ReadyBefore, ReadyLowest int
}

func (p plan) String() string {
	if p.Certain {
		return string(p.Verdict)
	}
	return "probably " + string(p.Verdict)
}

// workload takes one that the plan does not list to be untouched.
func (p plan) workload(name string) plannedWorkload {
	for _, w := range p.Workloads {
		if path.Base(w.Workload) == name {
			return w
		}
	}
	return plannedWorkload{State: observer.Serves, Recovers: true, DownSeconds: new(0.0)}
}

// comparison is a plan beside what happened, and beside the first plan that was made for the seed.
type comparison struct {
	recording
	seed       string
	plan, kept plan
}

// compare plans from the cluster that was saved in a seed's folder.
func compare(t *testing.T, folder string) comparison {
	c := comparison{seed: filepath.Base(folder)}
	loadJSON(t, filepath.Join(folder, recordingFile), &c.recording)

	cmd := exec.Command(labtest.Binary(t), c.planArguments()...)
	cmd.Dir = folder
	result := labtest.Spawn(t, cmd).Wait(t)
	if result.Code != 0 {
		t.Fatalf("%s: %s", cmd, result)
	}
	save(t, filepath.Join(folder, latestFile), []byte(result.Stdout))
	if !exists(filepath.Join(folder, planFile)) {
		save(t, filepath.Join(folder, planFile), []byte(result.Stdout))
	}
	loadJSON(t, filepath.Join(folder, latestFile), &c.plan)
	loadJSON(t, filepath.Join(folder, planFile), &c.kept)
	return c
}

func loadJSON(t *testing.T, file string, into any) {
	data, err := os.ReadFile(file)
	labtest.Must(t, err)
	labtest.Must(t, json.Unmarshal(data, into))
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func (c comparison) right() bool   { return c.plan.Verdict == c.Observed.Verdict }
func (c comparison) certain() bool { return c.plan.Certain }
func (c comparison) changed() bool { return c.plan.String() != c.kept.String() }
func (c comparison) tight() bool   { return c.FreeCPU < 0.1 }
func (c comparison) roomy() bool   { return !c.tight() }
func (c comparison) bad() bool     { return c.Observed.Verdict.Severity() >= observer.Harmful.Severity() }
func (c comparison) worse() bool   { return c.plan.Verdict.Severity() < c.Observed.Verdict.Severity() }
func (c comparison) mild() bool    { return !c.bad() }

// does matches the seeds whose command has this word or flag.
func does(word string) func(comparison) bool {
	return func(c comparison) bool {
		return slices.ContainsFunc(c.Command, func(argument string) bool { return strings.HasPrefix(argument, word) })
	}
}

func (c comparison) String() string {
	return fmt.Sprintf("%s was planned %s, and was %s\n%s", strings.Join(c.Command, " "), c.plan.Verdict, c.Observed.Verdict,
		strings.Join(slices.Concat(c.plan.Doubts, c.Observed.Evidence), "\n"))
}
