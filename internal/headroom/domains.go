package headroom

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

// domains is how a workload lies across the values of one node label.
//
// Losing a domain takes its pods and its placeholders, so the placeholders
// outside each domain must be at least as many as the pods in it.
type domains struct {
	key string
	// pods has the domains in which the workload runs, and most is the largest count.
	pods map[string][]*corev1.Pod
	most int32
	// open are the domains that could take one of its pods, sorted. Nodes are never
	// listed here, so the amount cannot depend on those that were bought for it.
	open []string
	// apart is true if its pods, and so its placeholders, never share a domain.
	apart bool
	// perNode is true if they go to any nodes, with a limit for each.
	perNode bool
}

func domainsOf(snapshot *cluster.Snapshot, t *target, label string, template *corev1.PodTemplateSpec) *domains {
	aliases := map[string]string{"node": corev1.LabelHostname, "zone": corev1.LabelTopologyZone}
	d := &domains{key: cmp.Or(aliases[label], label), pods: map[string][]*corev1.Pod{}}
	for _, pod := range t.bound {
		if domain, has := snapshot.Node(pod.Spec.NodeName).Labels[d.key]; has {
			d.pods[domain] = append(d.pods[domain], pod)
			d.most = max(d.most, d.count(domain))
		}
	}
	if d.key == corev1.LabelHostname {
		d.apart = keepsApart(template, d.key)
		d.perNode = !d.apart && (len(d.pods) > 1 || !placeholder.CanAvoid(snapshot, d.key))
		return d
	}
	admits := admitting(t.pod)
	for _, node := range snapshot.Nodes {
		if domain, has := node.Labels[d.key]; has && !slices.Contains(d.open, domain) && admits(node) {
			d.open = append(d.open, domain)
		}
	}
	slices.Sort(d.open)
	return d
}

// admitting returns a test for the nodes that would take the pod if they were empty.
func admitting(pod *corev1.Pod) func(*corev1.Node) bool {
	eligible := cluster.Eligible(pod)
	return func(node *corev1.Node) bool {
		return eligible(node) && (!node.Spec.Unschedulable || cluster.ToleratesCordon(pod))
	}
}

func keepsApart(template *corev1.PodTemplateSpec, key string) bool {
	return slices.ContainsFunc(workload.AntiAffinity(&template.Spec), func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == key && term.LabelSelector != nil && maps.Equal(term.LabelSelector.MatchLabels, template.Labels)
	})
}

func (d *domains) count(domain string) int32 { return int32(len(d.pods[domain])) }

// shares is over how many nodes the placeholders are spread, at least. Spreading
// them wider would need fewer, but in a full cluster each share buys a node.
func (d *domains) shares() int32 { return int32(min(3, max(2, len(d.pods)))) }

// needed returns how many placeholders the parts must have in all.
func (d *domains) needed() int32 {
	switch {
	case len(d.open) > 1:
		var pods int32
		for _, domain := range d.open {
			pods += d.count(domain)
		}
		return max(d.most, divideUp(pods, int32(len(d.open)-1)))
	case d.perNode:
		return d.most + divideUp(d.most, d.shares()-1)
	default:
		return d.most
	}
}

// parts puts a total of placeholders in the right places.
func (d *domains) parts(template *corev1.PodTemplateSpec, total int32) []part {
	switch {
	case len(d.open) > 1:
		return d.balanced(template, total)
	case len(d.pods) == 0 || d.apart:
	case d.perNode:
		template = d.unspread(template)
		template.Spec.TopologySpreadConstraints = append(template.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			TopologyKey: d.key, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: maps.Clone(template.Labels)},
			// With fewer domains than minDomains, the skew is a plain limit for each.
			MaxSkew: max(1, divideUp(total, d.shares())), MinDomains: new(int32(math.MaxInt32)),
		})
	default:
		template = d.confined(template, corev1.NodeSelectorOpNotIn, slices.Sorted(maps.Keys(d.pods))...)
	}
	return []part{{template: template, count: total}}
}

// balanced gives each placeholder to the domain that has the fewest pods and
// placeholders together. That is also where a spread sends the next pod.
func (d *domains) balanced(template *corev1.PodTemplateSpec, total int32) (parts []part) {
	counts := map[string]int32{}
	for range total {
		counts[slices.MinFunc(d.open, func(a, b string) int { return cmp.Compare(d.count(a)+counts[a], d.count(b)+counts[b]) })]++
	}
	for _, domain := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, part{domain, d.confined(template, corev1.NodeSelectorOpIn, domain), counts[domain]})
	}
	return parts
}

func (d *domains) confined(template *corev1.PodTemplateSpec, op corev1.NodeSelectorOperator, values ...string) *corev1.PodTemplateSpec {
	template = d.unspread(template)
	placeholder.Confine(&template.Spec, corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: d.key, Operator: op, Values: values}},
	})
	return template
}

// unspread returns a copy without the workload's own spread over these domains.
func (d *domains) unspread(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template = template.DeepCopy()
	template.Spec.TopologySpreadConstraints = slices.DeleteFunc(template.Spec.TopologySpreadConstraints,
		func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == d.key })
	return template
}
