package plan

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// maxAddedNodes is Kubernetes' own limit on the size of a cluster.
const maxAddedNodes = 5000

func (p *premise) addNodes(count int, like string) error {
	switch {
	case count == 0 && like == "":
		return nil
	case count < 1 || count > maxAddedNodes:
		return fmt.Errorf("--add-nodes must be from 1 to %d, not %d", maxAddedNodes, count)
	case like == "":
		return errors.New("--add-nodes needs --like NODE, the node to copy")
	}
	if _, err := knownNodes(p.snapshot, []string{like}); err != nil {
		return err
	}
	var added []cluster.Object
	for node, daemons := range copies(p.snapshot, p.snapshot.Node(like), count) {
		added = append(added, node)
		for _, pod := range daemons {
			added = append(added, pod)
		}
		if limits := p.snapshot.CSINodes.Get("", like).DeepCopy(); limits != nil {
			limits.Name = node.Name
			added = append(added, limits)
		}
	}
	p.snapshot = p.snapshot.With(added...)
	return nil
}

// copies yields new, healthy nodes like one, each with its DaemonSet and static pods.
func copies(snapshot *cluster.Snapshot, like *corev1.Node, count int) iter.Seq2[*corev1.Node, []*corev1.Pod] {
	return func(yield func(*corev1.Node, []*corev1.Pod) bool) {
		for n, left := 1, count; left > 0; n++ {
			suffix := fmt.Sprintf("-new-%d", n)
			if snapshot.Node(like.Name+suffix) != nil {
				continue
			}
			node := &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: like.Name + suffix, Labels: maps.Clone(like.Labels)},
				Spec:       corev1.NodeSpec{Taints: lastingTaints(like)},
				Status: corev1.NodeStatus{
					Capacity: like.Status.Capacity, Allocatable: like.Status.Allocatable, NodeInfo: like.Status.NodeInfo,
					Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				},
			}
			// Local volumes are tied to a node by labels that hold its name.
			for key, value := range like.Labels {
				if key == corev1.LabelHostname || value == like.Name {
					node.Labels[key] = node.Name
				}
			}
			var daemons []*corev1.Pod
			for _, pod := range snapshot.PodsOn(like.Name) {
				if cluster.Active(pod) && staysWithNode(pod) {
					daemon := *pod
					daemon.Name, daemon.UID, daemon.Spec.NodeName = pod.Name+suffix, pod.UID+types.UID(suffix), node.Name
					daemons = append(daemons, &daemon)
				}
			}
			if left--; !yield(node, daemons) {
				return
			}
		}
	}
}

func staysWithNode(pod *corev1.Pod) bool { return cluster.OfDaemonSet(pod) || cluster.Mirror(pod) }

// passing reports whether a taint tells of a node's state, rather than of what it is for.
func passing(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || slices.Contains([]string{
		"node.cloudprovider.kubernetes.io/shutdown", "node.cloudprovider.kubernetes.io/uninitialized",
		"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted",
	}, taint.Key)
}

func lastingTaints(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), passing)
}

// distinctNodes returns one node of each kind, the favoured first. Nodes are
// of a kind if they agree in size, zone and taints, and in each label that is not one node's own.
func distinctNodes(snapshot *cluster.Snapshot, favoured []string) []*corev1.Node {
	type label struct{ key, value string }
	sharing := map[label]int{}
	for _, node := range snapshot.Nodes {
		for key, value := range node.Labels {
			sharing[label{key, value}]++
		}
	}
	nodes := slices.Clone(snapshot.Nodes)
	slices.SortStableFunc(nodes, func(a, b *corev1.Node) int {
		_, aFavoured := slices.BinarySearch(favoured, a.Name)
		_, bFavoured := slices.BinarySearch(favoured, b.Name)
		return compareBools(bFavoured, aFavoured)
	})
	const few = 20
	var distinct []*corev1.Node
	for _, kind := range groupBy(nodes, func(node *corev1.Node) string {
		shared := maps.Clone(node.Labels)
		// In a small cluster a pool of one node is common, and trying every node is cheap.
		maps.DeleteFunc(shared, func(key, value string) bool {
			return key == corev1.LabelHostname || len(nodes) > few && sharing[label{key, value}] == 1
		})
		return fmt.Sprint(shared, cluster.AmountsOf(node.Status.Allocatable), lastingTaints(node))
	}) {
		distinct = append(distinct, kind[0])
	}
	return distinct[:min(len(distinct), 5*few)]
}

func compareBools(a, b bool) int {
	number := map[bool]int{true: 1}
	return cmp.Compare(number[a], number[b])
}
