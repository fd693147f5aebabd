package inventory

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/shell"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Down has a finding for each zone in which no node answers, one for the other such nodes, and one for those that say they are not Ready.
func Down(s *cluster.Snapshot) (findings []result.Finding) {
	silent := slice.Where(s.Nodes, cluster.Unreachable)
	for _, nodes := range slice.GroupBy(s.Nodes, cluster.Zone) {
		// One node that dies says nothing about its zone.
		if zone := cluster.Zone(nodes[0]); len(nodes) > 1 && slice.Count(nodes, cluster.Unreachable) == len(nodes) {
			findings = append(findings, down(s, nodes, result.Error, fmt.Sprintf("Zone %s is down: all %d of its nodes stopped answering", zone, len(nodes))))
			silent = slices.DeleteFunc(silent, func(node *corev1.Node) bool { return cluster.Zone(node) == zone })
		}
	}
	if n := len(silent); n > 0 {
		findings = append(findings, down(s, silent, result.Error,
			fmt.Sprintf("%d of %s %s stopped answering", n, english.Count(len(s.Nodes), "node"), english.Agree(n, "is down: it", "are down: they"))))
	}
	sick := slice.Where(s.Nodes, func(node *corev1.Node) bool {
		return cluster.NodeCondition(node, corev1.NodeReady).Status == corev1.ConditionFalse
	})
	if len(sick) > 0 {
		findings = append(findings, down(s, sick, result.Warning, fmt.Sprintf("%d of %s became NotReady", len(sick), english.Count(len(s.Nodes), "node"))))
	}
	return findings
}

// down completes a sentence with when the last of the nodes went down, and with their names.
func down(s *cluster.Snapshot, nodes []*corev1.Node, severity result.Severity, what string) result.Finding {
	since := func(node *corev1.Node) int64 {
		return cluster.NodeCondition(node, corev1.NodeReady).LastTransitionTime.Unix()
	}
	last := slices.MaxFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(since(a), since(b)) })
	if at := cluster.NodeCondition(last, corev1.NodeReady).LastTransitionTime; !at.IsZero() && s.TakenAt.After(at.Time) {
		what += " " + english.About(s.TakenAt.Sub(at.Time)) + " ago"
	}
	return result.Finding{
		Code: result.NodeDown, Severity: severity, Objects: slice.Map(nodes, func(node *corev1.Node) ref.Object { return ref.To(node) }),
		Message: fmt.Sprintf("%s (%s).", what, english.List(slice.Map(nodes, (*corev1.Node).GetName))),
		Remedy:  fmt.Sprintf("Look at the machines first, and at %s.", shell.Inline("kubectl", "describe", "node", nodes[0].Name)),
	}
}
