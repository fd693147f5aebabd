package audit

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func (a *audit) checkSpot() {
	for _, s := range a.subjects {
		if s.is("DaemonSet") || s.holdsRoom() {
			continue
		}
		nodes := a.nodesOf(s)
		spot := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return !cluster.Spot(n, a.Spot) })
		// The least that a node must be, to take the pod.
		insisted := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: required(s.pod)}}
		onlySpot := cluster.Spot(insisted, nil) || a.insistsOnOwnSpot(insisted)
		if onlySpot && len(spot) == 0 {
			spot = append(spot, insisted)
		}
		if len(spot) == 0 {
			continue
		}
		a.checkNotice(s, spot)
		const remedy = "Keep some replicas on on-demand nodes, with a topologySpreadConstraint on the capacity type or a second workload."
		switch {
		case !s.serves():
		case onlySpot:
			a.report(result.Warning, result.AllOnSpot, s.Ref).
				says("%s may run only on spot nodes, which the cloud can take back all at once.", s.Ref).remedy(remedy)
		case len(spot) == len(nodes):
			a.report(result.Warning, result.AllOnSpot, s.Ref).
				says("Every pod of %s is on a spot node, and the cloud can take those back all at once.", s.Ref).remedy(remedy)
		}
	}
}

// insistsOnOwnSpot leaves out a selector such as pool!=safe, which matches a pod that insists on nothing.
func (a *audit) insistsOnOwnSpot(insisted *corev1.Node) bool {
	return cluster.Spot(insisted, a.Spot) && !cluster.Spot(&corev1.Node{}, a.Spot)
}

func (a *audit) checkNotice(s *subject, spot []*corev1.Node) {
	shortest := noticeOn(spot[0])
	for _, node := range spot {
		shortest = min(shortest, noticeOn(node))
	}
	if grace := cluster.Grace(&s.pod.Spec); grace > shortest {
		a.report(result.Warning, result.GraceExceedsNotice, s.Ref).
			says("%s asks for %.0f s to stop, but its spot nodes give %.0f s of notice by default.", s.Ref, grace.Seconds(), shortest.Seconds()).
			remedy("Make it stop within %.0f s and lower terminationGracePeriodSeconds, or keep it off spot nodes.", shortest.Seconds())
	}
}

// noticeOn returns the warning that a spot node's cloud gives. Of an unknown
// cloud it assumes the longest, which is AWS's.
func noticeOn(node *corev1.Node) time.Duration {
	brief := strings.HasPrefix(node.Spec.ProviderID, "gce:") || strings.HasPrefix(node.Spec.ProviderID, "azure:")
	for key := range node.Labels {
		brief = brief || strings.HasPrefix(key, "cloud.google.com/") || strings.HasPrefix(key, "kubernetes.azure.com/")
	}
	if brief {
		return 30 * time.Second
	}
	return 2 * time.Minute
}
