package differential

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/test/differential/observer"
	"github.com/slackwater-dev/slackwater/test/differential/scenario"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// What a seed's folder holds.
const (
	clusterFolder = "cluster"
	manifestsFile = "manifests.json"
	recordingFile = "recording.json"
	historyFile   = "history.txt"
	drainFile     = "drain.txt"
	argumentsFile = "plan.args"   // one a line
	planFile      = "plan.json"   // the first plan that was made
	latestFile    = "latest.json" // the last
)

// recording is what was done to a seed's cluster, and what came of it.
type recording struct {
	// Command follows "slackwater plan", in the seed's folder.
	Command      []string `json:"command"`
	Nodes        int      `json:"nodes"`
	AttachLimits bool     `json:"attachLimits"`
	FreeCPU      float64  `json:"freeCPU"`
	PodSecurity  bool     `json:"podSecurity"`
	FailsClosed  bool     `json:"failsClosed"`
	// MostInAZone counts the chosen nodes of the zone that has the most.
	MostInAZone int              `json:"mostInAZone"`
	Observed    observer.Outcome `json:"observed"`
	// With Karpenter, Pending names the pods that had no node in the end, and AddedNodes counts those that it launched.
	Pending    []string `json:"pending,omitempty"`
	AddedNodes int      `json:"addedNodes,omitempty"`
}

func (r recording) save(t *testing.T, folder string) {
	save(t, filepath.Join(folder, argumentsFile), []byte(strings.Join(r.planArguments(), "\n")+"\n"))
	saveJSON(t, filepath.Join(folder, recordingFile), r) // last, since it marks the seed as kept
}

func (r recording) planArguments() []string {
	return slices.Concat([]string{"plan"}, r.Command, []string{"--from", clusterFolder, "--assume-complete", "--fail-on=never", "-o=json"})
}

func (r recording) nodesDeleted() bool { return slices.Contains(r.Command, scenario.NodesDeleted) }

func (r recording) kubeletsStop() bool {
	return r.Command[0] == string(scenario.Loss) && !r.nodesDeleted()
}

// benchGrace is how long a silent node stays Ready on a bench for dead kubelets.
const benchGrace = 4 * time.Second

// bench is a lab on which scenarios happen, one at a time.
type bench struct{ *labtest.Lab }

// recorder has a bench, and can start another like it.
type recorder struct {
	bench
	another func() bench
}

// startBench starts a lab. One for dead kubelets is quick to notice and taint their nodes. That costs
// many heartbeats, and makes it take a stall of the machine for a dead node, so the others do without.
func startBench(t *testing.T, deadKubelets bool) *recorder {
	options := lab.Options{
		QPS: 200, APIServerFlags: []string{"--enable-priority-and-fairness=false"},
		ControllerManagerFlags: []string{
			"--node-eviction-rate=100",
			"--resource-quota-sync-period=20s", // a race can leave a quota miscounted until the next round
		},
	}
	if deadKubelets {
		options.NodeMonitorGrace = benchGrace
	}
	start := func() bench { return bench{labtest.Start(t, options)} }
	return &recorder{start(), start}
}

// record makes a scenario happen, and writes its folder. Only a run that an earlier seed spoils, or that the observer finds disturbed, is made again.
func (b *recorder) record(t *testing.T, s *scenario.Scenario, folder string) {
	const attempts = 4
	err := b.attempt(t, s, folder)
	worn := func() bool { return errors.Is(err, errWornLab) || errors.Is(err, observer.ErrDiskAttached) }
	for n := 1; n < attempts && (errors.Is(err, observer.ErrDisturbed) || worn()); n++ {
		t.Logf("starting again: %v", err)
		if worn() {
			b.Stop()
			b.bench = b.another()
		}
		err = b.attempt(t, s, folder)
	}
	labtest.Must(t, err)
}

func (b bench) attempt(t *testing.T, s *scenario.Scenario, folder string) error {
	before, err := b.build(t, s)
	if err != nil {
		return err
	}
	r := recording{
		Command: slices.Concat([]string{string(s.Action)}, s.Targets, s.Flags), Nodes: len(s.Nodes), MostInAZone: mostInAZone(s),
		FreeCPU: before.FreeCPU(), PodSecurity: s.PodSecurity, FailsClosed: s.FailsClosed, AttachLimits: s.AttachLimits,
	}
	if s.StopsKubelets() {
		b.shortenTolerations(t, s.Targets)
	}
	labtest.Must(t, os.RemoveAll(folder))
	b.saveCluster(t, filepath.Join(folder, clusterFolder))

	o, err := observer.Start(t.Context(), b.Client, before)
	labtest.Must(t, err)
	defer o.Stop()
	defer func() { save(t, filepath.Join(folder, historyFile), []byte(o.History())) }()

	var deed observer.Deed
	switch s.Action {
	case scenario.Drain:
		deed = b.drain(t, o, s, filepath.Join(folder, drainFile))
	case scenario.Loss:
		deed = b.lose(t, s)
	case scenario.Apply:
		r.Command = append(r.Command, "-f", manifestsFile)
		saveManifests(t, s.Manifests, filepath.Join(folder, manifestsFile))
		deed.Refusal = b.apply(t, filepath.Join(folder, manifestsFile))
	}
	if r.Observed, err = o.Judge(patient(t), deed); err != nil {
		return err
	}
	r.save(t, folder)
	return nil
}

func mostInAZone(s *scenario.Scenario) (most int) {
	chosen := map[string]int{}
	for _, node := range s.Nodes {
		if zone := node.Labels[corev1.LabelTopologyZone]; slices.Contains(s.Targets, node.Name) {
			chosen[zone]++
			most = max(most, chosen[zone])
		}
	}
	return most
}

// saveCluster writes the API server's own answers, so that nothing of the product has touched them.
func (b bench) saveCluster(t *testing.T, folder string) {
	for group, resources := range map[string][]string{
		"api/v1": {
			"nodes", "namespaces", "pods", "services", "serviceaccounts", "resourcequotas", "limitranges",
			"persistentvolumes", "persistentvolumeclaims",
		},
		"apis/admissionregistration.k8s.io/v1": {"mutatingwebhookconfigurations", "validatingwebhookconfigurations"},
		"apis/apps/v1":                         {"deployments", "replicasets", "statefulsets", "daemonsets"},
		"apis/batch/v1":                        {"jobs"},
		"apis/policy/v1":                       {"poddisruptionbudgets"},
		"apis/scheduling.k8s.io/v1":            {"priorityclasses"},
		"apis/storage.k8s.io/v1":               {"csidrivers", "csinodes", "volumeattachments"},
	} {
		for _, resource := range resources {
			b.saveList(t, folder, group, resource)
		}
	}
}

func (b bench) saveList(t *testing.T, folder, group, resource string) {
	list, err := b.Client.CoreV1().RESTClient().Get().AbsPath(path.Join(group, resource)).SetHeader("Accept", "application/json").DoRaw(t.Context())
	labtest.Must(t, err)
	save(t, filepath.Join(folder, resource+".json"), list)
}

func saveManifests(t *testing.T, manifests []cluster.Object, file string) {
	for _, o := range manifests {
		kinds, _, err := scheme.Scheme.ObjectKinds(o)
		labtest.Must(t, err)
		o.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	saveJSON(t, file, map[string]any{"apiVersion": "v1", "kind": "List", "items": manifests})
}

func saveJSON(t *testing.T, file string, value any) {
	data, err := json.MarshalIndent(value, "", "  ")
	labtest.Must(t, err)
	save(t, file, data)
}

func save(t *testing.T, file string, data []byte) {
	labtest.Must(t, os.MkdirAll(filepath.Dir(file), 0o750))
	labtest.Must(t, os.WriteFile(file, data, 0o600))
}

// patient bounds one wait, which may be for a whole rollout.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*labtest.Patience)
	t.Cleanup(cancel)
	return ctx
}
