// Package headroom decides what a Headroom asks for at one moment, and how much
// of that room its workload could really use.
package headroom

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
)

// Config is what an installation sets for all its Headrooms.
type Config struct {
	// Namespace, Class and Image are those of the placeholders.
	Namespace, Class, Image string
	// Cutoff is the lowest priority for which the node autoscaler adds a node.
	Cutoff int32
	// NodeWait is how long a placeholder may be Pending before the autoscaler counts as silent.
	NodeWait time.Duration
	Prices   Prices
}

// DefaultConfig is what the chart installs unless told otherwise.
func DefaultConfig() Config {
	return Config{
		Namespace: "slackwater", Class: placeholder.DefaultClass, Image: placeholder.DefaultImage,
		Cutoff: placeholder.DefaultPriority, NodeWait: 5 * time.Minute,
	}
}

// Intent is what one Headroom asks for at the time of a snapshot.
type Intent struct {
	Headroom *v1alpha1.Headroom
	// Apply and Delete, in that order, take the cluster there. Both are empty once it is.
	Apply, Delete []cluster.Object
	// Wake is when time alone changes the intent or its status. It is zero for never.
	Wake time.Time

	snapshot *cluster.Snapshot
	config   Config
	// target is nil where there is no pod to make room for.
	target *target
	// domains is nil without surviveLossOf.
	domains *domains
	// status has the amount, and what must be remembered about it.
	status v1alpha1.HeadroomStatus
	// uncapped is the amount before maxPods.
	uncapped int32
	// fault is the first thing that is wrong whatever the nodes hold.
	fault *reason
}

// reason is a condition's reason and message.
type reason struct{ code, message string }

func because(code, format string, args ...any) *reason {
	return &reason{code, fmt.Sprintf(format, args...)}
}

// Want works out what a Headroom asks for. It needs no scheduler.
func Want(snapshot *cluster.Snapshot, h *v1alpha1.Headroom, config Config) *Intent {
	in := &Intent{Headroom: h, snapshot: snapshot, config: config}
	in.status.ObservedGeneration, in.status.FilledAt = h.Generation, h.Status.FilledAt
	if err := Validate(h); err != nil {
		in.fault = because("InvalidSpec", "The spec is not valid: %v.", err)
		return in
	}
	in.target, in.fault = targetOf(snapshot, &h.Spec)
	if h.Spec.Mode == v1alpha1.Once {
		in.wantOnce()
	} else {
		in.wantSteady()
	}
	return in
}

// Fault says what is wrong whatever the nodes hold, as a condition's reason and message, or returns "".
func (in *Intent) Fault() (reason, message string) {
	if in.fault == nil {
		return "", ""
	}
	return in.fault.code, in.fault.message
}

// Priority returns what its next placeholder would get.
func (in *Intent) Priority() int32 {
	if class := admission.Class(in.snapshot, in.config.Class); class != nil {
		return class.Value
	}
	return in.config.Cutoff
}

// Barred says why its workload could not displace a placeholder, or returns "".
func (in *Intent) Barred() string {
	if in.target == nil || in.target.refused {
		return ""
	}
	return ptr.Deref(cannotPreempt(in.target, in.Priority()), reason{}).message
}

// Withhold drops the writes, for a dry run. The status says so.
func (in *Intent) Withhold() {
	if len(in.Apply)+len(in.Delete) > 0 {
		in.fault = cmp.Or(in.fault, because("DryRun", "The controller runs with --dry-run, so it makes and removes no placeholder."))
	}
	in.Apply, in.Delete = nil, nil
}

// now has whole seconds, as a stored time does.
func (in *Intent) now() metav1.Time { return metav1.NewTime(in.snapshot.TakenAt.Truncate(time.Second)) }

// before reports whether a moment is still to come, and if so asks to be woken then.
func (in *Intent) before(moment time.Time) bool {
	if !in.snapshot.TakenAt.Before(moment) {
		return false
	}
	in.Wake = evacuate.Earliest(in.Wake, moment)
	return true
}
