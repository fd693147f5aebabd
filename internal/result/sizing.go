package result

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// DefaultUtilization is the load, in percent, that is assumed where no autoscaler states a target.
const DefaultUtilization = 50

// Sizing compares ways of splitting one total into pods.
type Sizing struct {
	Header
	Split
	// Workloads has a Split for each workload where none was named. The Split above is then empty.
	Workloads []Split   `json:"workloads"`
	Findings  []Finding `json:"findings"`
}

// Split is the sizing of one workload.
type Split struct {
	// Workload is null in the calculator.
	Workload ref.Object `json:"workload"`
	// Autoscaler is its HorizontalPodAutoscaler.
	Autoscaler ref.Object `json:"autoscaler"`
	// UtilizationPercent is the load on each pod while all are up.
	UtilizationPercent float64 `json:"utilizationPercent,omitzero"`
	// FixedMemoryBytes is what the process needs whatever its load. If it is null, no option has less memory than today's pod.
	FixedMemoryBytes *int64 `json:"fixedMemoryBytes"`
	// Path is how requests reach the pods: node-local, node-cluster or pod.
	Path string `json:"path,omitempty"`
	// BalancerSeconds and ProbeSeconds are how soon each notices a dead pod.
	BalancerSeconds *Window  `json:"balancerSeconds"`
	ProbeSeconds    *Window  `json:"probeSeconds"`
	Shapes          []Shape  `json:"shapes"`
	Options         []Option `json:"options"`
	// Reason says why the recommended option is, or why none is.
	Reason string `json:"reason,omitempty"`
	// Patches make the recommended option real. The calculator has no object to patch.
	Patches []Patch `json:"patches"`
}

// Shape is how the current pod fits one kind of node.
type Shape struct {
	Name string `json:"name"`
	// Free is what one node has for the workload.
	Free Resources `json:"free"`
	// Nodes counts the cluster's nodes of this shape that the workload may use.
	Nodes       *int `json:"nodes"`
	PodsPerNode int  `json:"podsPerNode"`
	// LimitedBy lists what runs out: resources, or OnePerNode.
	LimitedBy []corev1.ResourceName `json:"limitedBy"`
	Stranded  Resources             `json:"stranded"`
	// OneMoreAt is the largest pod of which one more fits. It is null where no request helps.
	OneMoreAt *Resources `json:"oneMoreAt"`
}

// OnePerNode is the limit that a host port or anti-affinity sets.
const OnePerNode corev1.ResourceName = "one-per-node"

// Option is one number of replicas for the same total.
type Option struct {
	Current     bool      `json:"current"`
	Recommended bool      `json:"recommended"`
	Replicas    int       `json:"replicas"`
	Pod         Resources `json:"pod"`
	// Shapes are those that hold the pod. Nodes, Stranded and CostPerHour are on the first.
	Shapes      []string   `json:"shapes"`
	Nodes       *int       `json:"nodes"`
	Stranded    *Resources `json:"stranded"`
	CostPerHour *float64   `json:"costPerHour"`
	FeesPerHour *float64   `json:"feesPerHour"`

	// MinReplicas and SpreadOver are the pods and nodes for which the rest is worked out.
	MinReplicas int  `json:"minReplicas"`
	SpreadOver  *int `json:"spreadOver"`
	// SurvivorLoadPercent is after losing one pod, and NodeLossLoadPercent after losing the fullest node.
	SurvivorLoadPercent *float64 `json:"survivorLoadPercent"`
	NodeLossLoadPercent *float64 `json:"nodeLossLoadPercent"`
	ErrorShare          *float64 `json:"errorShare"`
	DetectSeconds       *Window  `json:"detectSeconds"`
	EjectionChance      *float64 `json:"ejectionChance"`
}

// Window is a range of seconds.
type Window struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Patch is a strategic merge patch for one object.
type Patch struct {
	Object ref.Object `json:"object"`
	Patch  string     `json:"patch"`
}

// Current returns the option that is in use. A Split with options has one.
func (s Split) Current() Option {
	return slice.First(s.Options, func(o Option) bool { return o.Current })
}

// Recommended returns the option to use, or the zero value if nothing fits.
func (s Split) Recommended() Option {
	return slice.First(s.Options, func(o Option) bool { return o.Recommended })
}
