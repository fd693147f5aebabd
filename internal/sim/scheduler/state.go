package scheduler

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// state is the nodes and their pods. Every change goes into a journal, because
// undoing a few changes is a thousand times cheaper than copying the cluster.
type state struct {
	// nodes is sorted by name. Upstream's order comes from a map.
	nodes []*node
	// infos is nodes as the plugins want them.
	infos  []fwk.NodeInfo
	byName map[string]*node
	strays strays
	// claimUsers counts the pods that mount each claim.
	claimUsers map[string]int
	index      index
	lastParsed map[parseKey]*parsed
	// view stands in for nodes while the plugins count pods; see narrow.
	view []fwk.NodeInfo
	// round numbers the views.
	round   int
	journal []undoStep
	// layout numbers the present set of bound pods and of nodes with their labels, and layouts counts those there have been.
	layout, layouts int
	// changes counts those to any node or its pods. Undoing one is another.
	changes int
}

type undoStep struct {
	revert func()
	// layout is the one before the change.
	layout int
}

func newState(snapshot *cluster.Snapshot) *state {
	s := &state{byName: map[string]*node{}, claimUsers: map[string]int{}, lastParsed: map[parseKey]*parsed{}}
	s.strays = strays{nodeSet{}, map[string]map[string]nodeSet{}}
	s.index = index{labelled: map[string]map[string]podSet{}, selecting: map[label]podSet{}}
	images := map[string]*fwk.ImageStateSummary{}
	// Scans are quicker where neighbours lie side by side.
	all := make([]node, len(snapshot.Nodes))
	for i, object := range snapshot.Nodes {
		info := all[i].start(object)
		info.original = object
		for _, image := range object.Status.Images {
			for _, name := range image.Names {
				if images[name] == nil {
					images[name] = &fwk.ImageStateSummary{Size: image.SizeBytes}
				}
				images[name].NumNodes++
				info.ImageStates[name] = images[name]
			}
		}
		s.insertNode(info)
	}
	for _, pod := range snapshot.Pods {
		if s.byName[pod.Spec.NodeName] != nil && !cluster.Finished(pod) {
			s.add(s.podInfo(pod))
		}
	}
	return s
}

// Mark returns a function that undoes every change made after this call.
func (s *state) Mark() (undo func()) {
	mark := len(s.journal)
	return func() {
		for len(s.journal) > mark {
			last := s.journal[len(s.journal)-1]
			s.journal = s.journal[:len(s.journal)-1]
			last.revert()
			s.layout = last.layout
		}
	}
}

// OnUndo adds a caller's own change to the journal.
func (s *state) OnUndo(revert func()) { s.journal = append(s.journal, undoStep{revert, s.layout}) }

// onUndoLayout is OnUndo for a change of layout.
func (s *state) onUndoLayout(revert func()) {
	s.OnUndo(revert)
	s.layouts++
	s.layout = s.layouts
}

// Bind puts a pod on the node that it names, whether or not it fits.
func (s *state) Bind(pod *corev1.Pod) {
	if s.byName[pod.Spec.NodeName] == nil {
		return
	}
	info := s.podInfo(pod)
	s.add(info)
	s.onUndoLayout(func() { s.remove(info) })
}

// Unbind takes the pod with this UID off its node, and reports whether it was there.
func (s *state) Unbind(pod *corev1.Pod) bool {
	info := s.find(pod)
	if info != nil {
		s.remove(info)
		s.onUndoLayout(func() { s.add(info) })
	}
	return info != nil
}

// Bound reports whether the pod is on its node.
func (s *state) Bound(pod *corev1.Pod) bool { return s.find(pod) != nil }

// Terminate marks a bound pod as stopping. It still holds its room, but no
// longer counts towards a topology spread.
func (s *state) Terminate(pod *corev1.Pod) {
	info, bound := s.find(pod).(*framework.PodInfo)
	if !bound {
		return
	}
	running, stopping := info.Pod, *info.Pod
	info.Pod, stopping.DeletionTimestamp = &stopping, &pod.CreationTimestamp
	s.onUndoLayout(func() { info.Pod = running })
}

func (s *state) find(pod *corev1.Pod) fwk.PodInfo {
	if node := s.byName[pod.Spec.NodeName]; node != nil {
		for _, info := range node.Pods {
			if info.GetPod().UID == pod.UID {
				return info
			}
		}
	}
	return nil
}

func (s *state) add(info fwk.PodInfo) {
	node := s.byName[info.GetPod().Spec.NodeName]
	node.AddPodInfo(info)
	// It is never raised again: too low a figure only costs a closer look.
	node.lowest = min(node.lowest, cluster.Priority(info.GetPod()))
	s.index.file(info, node)
	s.count(info, node, 1)
}

func (s *state) remove(info fwk.PodInfo) {
	node := s.byName[info.GetPod().Spec.NodeName]
	_ = node.RemovePod(logr.Discard(), info.GetPod()) // It fails only for a pod that is not there.
	if len(schedutil.GetHostPorts(info.GetPod())) > 0 {
		// Upstream keeps ports in a set, so one that two pods hold has just been freed.
		for _, other := range node.Pods {
			for _, port := range schedutil.GetHostPorts(other.GetPod()) {
				node.UsedPorts.Add(port.HostIP, string(port.Protocol), port.HostPort)
			}
		}
	}
	s.index.file(info, nil)
	s.count(info, node, -1)
}

func (s *state) count(info fwk.PodInfo, node *node, delta int) {
	for claim := range framework.PodPVCKeys(info.GetPod()) {
		s.claimUsers[claim] += delta
	}
	node.recount()
	s.touch(node)
}

func (s *state) touch(n *node) {
	s.changes++
	n.changed = s.changes
}

// SetNode adds a node, or changes one and keeps its pods.
func (s *state) SetNode(object *corev1.Node) {
	if info := s.byName[object.Name]; info != nil {
		previous := info.Node()
		s.update(info, object)
		if undo := func() { s.update(info, previous) }; maps.Equal(previous.Labels, object.Labels) {
			s.OnUndo(undo)
		} else {
			s.onUndoLayout(undo)
		}
		return
	}
	s.insertNode(new(node).start(object))
	s.onUndoLayout(func() { s.deleteNode(object.Name) })
}

func (s *state) update(info *node, object *corev1.Node) {
	s.strays.forget(info)
	info.set(object)
	s.strays.note(info)
	s.touch(info)
}

// RemoveNode takes a node away with its pods.
func (s *state) RemoveNode(name string) {
	for _, pod := range s.PodsOn(name) {
		s.Unbind(pod)
	}
	info := s.byName[name]
	s.deleteNode(name)
	s.onUndoLayout(func() { s.insertNode(info) })
}

func (s *state) insertNode(info *node) {
	name := info.Node().Name
	i := s.position(name)
	s.nodes, s.infos, s.byName[name] = slices.Insert(s.nodes, i, info), slices.Insert(s.infos, i, fwk.NodeInfo(info.NodeInfo)), info
	s.strays.note(info)
	s.touch(info)
}

func (s *state) deleteNode(name string) {
	i := s.position(name)
	s.nodes, s.infos = slices.Delete(s.nodes, i, i+1), slices.Delete(s.infos, i, i+1)
	s.strays.forget(s.byName[name])
	delete(s.byName, name)
}

func (s *state) position(name string) int {
	i, _ := slices.BinarySearchFunc(s.nodes, name, func(n *node, name string) int { return cmp.Compare(n.Node().Name, name) })
	return i
}

// Node returns a node as it is now, or nil.
func (s *state) Node(name string) *corev1.Node {
	if n := s.byName[name]; n != nil {
		return n.Node()
	}
	return nil
}

// NodeCount returns how many nodes there are now.
func (s *state) NodeCount() int { return len(s.nodes) }

// Nodes yields the nodes by name.
func (s *state) Nodes() iter.Seq[*corev1.Node] {
	return func(yield func(*corev1.Node) bool) {
		for _, info := range s.nodes {
			if !yield(info.Node()) {
				return
			}
		}
	}
}

// PodsOn returns the pods that hold room on a node, by name.
func (s *state) PodsOn(node string) []*corev1.Pod {
	pods := slice.Map(s.byName[node].Pods, fwk.PodInfo.GetPod)
	slices.SortFunc(pods, comparePods)
	return pods
}

func comparePods(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
}

// Free returns how much of a resource no pod on the node has asked for.
func (s *state) Free(node string, name corev1.ResourceName) int64 {
	info := s.byName[node]
	has, used := info.Allocatable, info.Requested
	switch name {
	case corev1.ResourceCPU:
		return has.MilliCPU - used.MilliCPU
	case corev1.ResourceMemory:
		return has.Memory - used.Memory
	case corev1.ResourceEphemeralStorage:
		return has.EphemeralStorage - used.EphemeralStorage
	case corev1.ResourcePods:
		return int64(has.AllowedPodNumber - len(info.Pods))
	default:
		return has.ScalarResources[name] - used.ScalarResources[name]
	}
}
