package scheduler

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// node is upstream's record of a node, and what we remember about it.
type node struct {
	*framework.NodeInfo
	// free and lowest, the least priority of a pod, let a scan pass over the node without following a pointer.
	free   room
	lowest int32
	// changed is the number of the last change to the node or its pods.
	changed int
	// spare adds up the shares of its CPU and memory that are free.
	spare float64
	// original is the node as the snapshot has it, or nil.
	original *corev1.Node
	// ranked is nil, or the result of tenants.
	ranked []tenant
	// shell stands for the node in the view of round shownIn.
	shell   *framework.NodeInfo
	shownIn int
}

func (n *node) start(object *corev1.Node) *node {
	n.NodeInfo, n.lowest = framework.NewNodeInfo(), math.MaxInt32
	n.set(object)
	return n
}

func (n *node) set(object *corev1.Node) {
	n.SetNode(object)
	n.recount()
}

func (n *node) recount() {
	has, used := n.Allocatable, n.Requested
	n.free, n.ranked = room{has.MilliCPU - used.MilliCPU, has.Memory - used.Memory, int64(has.AllowedPodNumber - len(n.Pods))}, nil
	n.spare = float64(n.free[0])/float64(max(1, has.MilliCPU)) + float64(n.free[1])/float64(max(1, has.Memory))
}

// room is CPU, memory and pod slots: enough to rule a node out, and cheap to add up.
type room [3]int64

func (r room) plus(o room) room  { return room{r[0] + o[0], r[1] + o[1], r[2] + o[2]} }
func (r room) minus(o room) room { return room{r[0] - o[0], r[1] - o[1], r[2] - o[2]} }

// holds follows upstream, which does not look at a resource that the pod does not ask for.
func (r room) holds(wanted room) bool {
	return (wanted[0] == 0 || wanted[0] <= r[0]) && (wanted[1] == 0 || wanted[1] <= r[1]) && wanted[2] <= r[2]
}
