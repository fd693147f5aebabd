// Package audit finds the settings that will hurt in a disruption, in manifests
// or in a running cluster. Each file holds one family of rules.
//
// Manifests are seldom the whole cluster. A rule that depends on something
// being absent is sure only of a cluster; of manifests it says so, or nothing.
package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodegroup"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/guard"
	"github.com/slackwater-dev/slackwater/internal/inventory"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Options are what an audit cannot read from the cluster.
type Options struct {
	// Namespace limits the findings to one namespace. "" is all.
	Namespace string
	// Spot, which may be nil, adds to the nodes that count as spot.
	Spot labels.Selector
	// SpotGrace, unless it is 0, is how long spot nodes give a pod to stop.
	SpotGrace time.Duration
	// Cutoff is the lowest priority for which the node autoscaler adds a node.
	Cutoff int32
	// Autoscaling says which nodes an autoscaler may remove.
	Autoscaling nodegroup.Options
	// SkipZones plans the loss of no zone.
	SkipZones bool
	// Zones, which may be nil, is what the loss of each zone does.
	Zones *result.LossReport

	// given are the findings about manifests that could not be applied.
	given []result.Finding
}

type audit struct {
	*cluster.Snapshot
	Options
	subjects []*subject
	pools    *workload.Pools
	budgets  *budget.Set
	guard    guard.Prospect
	findings []result.Finding
	// silenced are the codes that each object's annotation accepts.
	silenced map[ref.Object][]result.Code
}

// Run applies every rule.
func Run(snapshot *cluster.Snapshot, options Options) result.Audit {
	a := &audit{Snapshot: snapshot, Options: options, subjects: subjectsOf(snapshot), pools: workload.PoolsOf(snapshot)}
	a.budgets, a.guard = budget.Counted(snapshot), guard.ProspectOf(snapshot)
	a.findings = slices.Concat(options.given, inventory.Gaps(snapshot), inventory.NeverListed(snapshot), inventory.LeftOutOfBalancers(snapshot))
	a.silenced = a.ignored()
	for _, family := range []func(*audit){
		checkBudgets, checkClasses, checkRefusals, checkQuotas, checkRollouts, checkPlacement, checkSpot,
		checkPlaceholders, checkHeadrooms, checkTraffic, checkOrphans, checkScaleDown, checkZoneLosses, checkSpreads, checkWebhooks,
	} {
		family(a)
	}

	answer := result.Audit{Header: result.NewHeader("Audit"), Findings: []result.Finding{}}
	for _, f := range result.SortFindings(a.findings) {
		switch {
		case !a.shown(f.Objects...):
		case slices.ContainsFunc(f.Objects, func(o ref.Object) bool { return slices.Contains(a.silenced[o], f.Code) }):
			answer.Silenced++
		default:
			answer.Findings = append(answer.Findings, f)
		}
	}
	answer.Workloads = slice.Count(a.subjects, func(s *subject) bool { return a.shown(s.Ref) })
	return answer
}

// finding is a result.Finding that is being written.
type finding struct{ *result.Finding }

// report adds a finding. The first object is the one to edit, and gives the file and line.
func (a *audit) report(severity result.Severity, code result.Code, objects ...ref.Object) finding {
	f := result.Finding{Code: code, Severity: severity, Objects: slices.DeleteFunc(slices.Clone(objects), ref.Object.IsZero)}
	if i := slices.IndexFunc(objects, func(o ref.Object) bool { return a.Origins[o].File != "" }); i >= 0 {
		f.File, f.Line = a.Origins[objects[i]].File, a.Origins[objects[i]].Line
	}
	a.findings = append(a.findings, f)
	return finding{&a.findings[len(a.findings)-1]}
}

func (f finding) says(format string, args ...any) finding {
	f.Message = fmt.Sprintf(format, args...)
	return f
}

func (f finding) remedy(format string, args ...any) { f.Remedy = fmt.Sprintf(format, args...) }

// errorIf tells what is sure to do harm from what may have been chosen.
func errorIf(sure bool) result.Severity {
	if sure {
		return result.Error
	}
	return result.Warning
}

// whole reports whether the input is a running cluster, of which these kinds were listed.
func (a *audit) whole(kinds ...string) bool {
	return len(a.Nodes) > 0 && len(a.Pods) > 0 && !slices.ContainsFunc(kinds, a.Unseen)
}

// shown keeps what is about the chosen namespace, or about none.
func (a *audit) shown(objects ...ref.Object) bool {
	return a.Namespace == "" ||
		slices.ContainsFunc(objects, func(o ref.Object) bool { return o.Namespace == a.Namespace }) ||
		!slices.ContainsFunc(objects, func(o ref.Object) bool { return o.Namespace != "" })
}

// ignored reads the annotations that silence findings, and reports those that name no code.
func (a *audit) ignored() map[ref.Object][]result.Code {
	ignored := map[ref.Object][]result.Code{}
	read := func(o ref.Object, annotations map[string]string) {
		for word := range strings.FieldsFuncSeq(annotations[result.IgnoreAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			code := result.Code(strings.ToLower(word))
			ignored[o] = append(ignored[o], code)
			if code.Summary() == "" {
				a.report(result.Warning, result.InputInvalid, o).
					says("The annotation %s on %s names %q, which is no code of an audit.", result.IgnoreAnnotation, o, word).
					remedy("Write a code as 'slackwater audit' prints it, such as %s.", result.SingleReplica)
			}
		}
	}
	for _, o := range a.Objects() {
		// A ReplicaSet or a pod only repeats what its owner says.
		if annotations := o.GetAnnotations(); annotations[result.IgnoreAnnotation] != "" && !cluster.BuiltIn(cluster.ControllerOf(o)) {
			read(ref.To(o), annotations)
		}
	}
	// Many charts let their users annotate only the pods.
	for _, s := range a.subjects {
		read(s.Ref, s.pod.Annotations)
		// Nobody can annotate each Job of a CronJob in time.
		if s.is("Job") && s.Object != nil {
			ignored[s.Ref] = append(ignored[s.Ref], ignored[cluster.ControllerOf(s.Object)]...)
		}
	}
	return ignored
}
