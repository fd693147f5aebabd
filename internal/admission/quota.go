package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	clocks "k8s.io/utils/clock/testing"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// Quotas keeps the ResourceQuota accounts while pods come and go.
type Quotas struct {
	snapshot  *cluster.Snapshot
	evaluator quota.Evaluator
	accounts  map[string][]*account
}

type account struct {
	quota *corev1.ResourceQuota
	used  corev1.ResourceList
}

// NewQuotas starts from what the snapshot's pods use.
func NewQuotas(snapshot *cluster.Snapshot) *Quotas {
	return &Quotas{
		snapshot:  snapshot,
		evaluator: evaluators.NewPodEvaluator(nil, clocks.NewFakeClock(snapshot.TakenAt)),
		accounts:  map[string][]*account{},
	}
}

// Charge books a new pod, or says which quota refuses it.
func (q *Quotas) Charge(pod *corev1.Pod) *Refusal {
	accounts := q.matching(pod)
	if len(accounts) == 0 {
		return nil
	}
	usage := q.usage(pod)
	for _, a := range accounts {
		if refusal := q.check(a, pod, usage); refusal != nil {
			return refusal
		}
	}
	for _, a := range accounts {
		a.used = quota.Add(a.used, usage)
	}
	return nil
}

// Release frees what a pod that is gone had used.
func (q *Quotas) Release(pod *corev1.Pod) {
	for _, a := range q.matching(pod) {
		a.used = quota.SubtractWithNonNegativeResult(a.used, q.usage(pod))
	}
}

// Restore undoes Release.
func (q *Quotas) Restore(pod *corev1.Pod) {
	for _, a := range q.matching(pod) {
		a.used = quota.Add(a.used, q.usage(pod))
	}
}

func (q *Quotas) check(a *account, pod *corev1.Pod, usage corev1.ResourceList) *Refusal {
	name, hard := ref.To(a.quota), a.quota.Spec.Hard
	if err := q.evaluator.Constraints(q.evaluator.MatchingResources(quota.ResourceNames(hard)), pod); err != nil {
		return &Refusal{
			result.QuotaExceeded, name, fmt.Sprintf("quota %s says that it %v", name.Short(), err),
			"State those requests and limits, or give the namespace a LimitRange with defaults.",
		}
	}
	var over, raise []string
	for _, resource := range slices.Sorted(maps.Keys(hard)) {
		wanted, used, limit := usage[resource], a.used[resource], hard[resource]
		total := used.DeepCopy()
		total.Add(wanted)
		if !wanted.IsZero() && total.Cmp(limit) > 0 {
			over = append(over, fmt.Sprintf("%s %s wanted, %s of %s used", &wanted, resource, &used, &limit))
			raise = append(raise, fmt.Sprintf("%s to %s", resource, &total))
		}
	}
	if len(over) == 0 {
		return nil
	}
	return &Refusal{
		result.QuotaExceeded, name, fmt.Sprintf("quota %s is spent (%s)", name.Short(), strings.Join(over, "; ")),
		fmt.Sprintf("Raise %s for the next pod. Priority does not help: a quota refuses a pod before it can preempt.", strings.Join(raise, " and ")),
	}
}

func (q *Quotas) matching(pod *corev1.Pod) []*account {
	accounts, opened := q.accounts[pod.Namespace]
	if !opened {
		for _, o := range q.snapshot.Quotas.In(pod.Namespace) {
			accounts = append(accounts, q.open(o))
		}
		q.accounts[pod.Namespace] = accounts
	}
	return slices.DeleteFunc(slices.Clone(accounts), func(a *account) bool { return !q.covers(a, pod) })
}

func (q *Quotas) open(o *corev1.ResourceQuota) *account {
	a := &account{quota: o.DeepCopy()}
	a.quota.Status.Hard = o.Spec.Hard // Upstream matches on the status, which a manifest lacks.
	for _, pod := range q.snapshot.Pods.In(o.Namespace) {
		if q.covers(a, pod) {
			a.used = quota.Add(a.used, q.usage(pod))
		}
	}
	// The status is what admission reads, and may count pods that the input lacks.
	a.used = quota.Max(a.used, o.Status.Used)
	return a
}

// covers takes a scope that it cannot read to match, which errs towards refusal.
func (q *Quotas) covers(a *account, pod *corev1.Pod) bool {
	matches, err := q.evaluator.Matches(a.quota, pod)
	return matches || err != nil
}

func (q *Quotas) usage(pod *corev1.Pod) corev1.ResourceList {
	usage, _ := q.evaluator.Usage(pod) // It fails only for what is not a pod.
	return usage
}
