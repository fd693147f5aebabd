package result

import (
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Change is what some manifests make worse: the answer of --only-new.
type Change struct {
	// Verdict is the worst among Findings.
	Verdict Verdict  `json:"verdict"`
	Certain bool     `json:"certain"`
	Doubts  []string `json:"doubts"`
	// Findings are new, or worse than they are without the manifests.
	Findings []Finding `json:"findings"`
	// Existing counts the disruptive and worse findings that are left out, because the cluster has them without the manifests too.
	Existing int `json:"existing"`
}

// CompareWith sets the plan's Change, given the same plan without the manifests.
func (p *Plan) CompareWith(before *Plan) {
	p.Change = changeOf(harmsOf(before.Findings, before.Workloads), harmsOf(p.Findings, p.Workloads), before.Doubts, p.Doubts)
}

// CompareWith sets the report's Change, given the same report without the manifests.
func (r *LossReport) CompareWith(before *LossReport) {
	r.Change = changeOf(before.harms(), r.harms(), before.Doubts(), r.Doubts())
}

func (r *LossReport) harms() []*harm {
	harms := harmsOf(r.Findings, nil)
	for _, loss := range r.Losses {
		harms = append(harms, harmsOf(loss.causes(), loss.Workloads)...)
	}
	return harms
}

// KeepNew leaves out the findings that the audit without the manifests has too. Written are the objects of the manifests.
func (a *Audit) KeepNew(before Audit, written []ref.Object) {
	old, now := harmsOf(before.Findings, nil), harmsOf(a.Findings, nil)
	for _, h := range slices.Concat(old, now) {
		h.edited = slices.ContainsFunc(h.subjects, func(o ref.Object) bool { return slices.Contains(written, o) })
	}
	fresh, existing := compare(old, now)
	a.Findings, a.Existing = fresh, new(len(existing))
}

func changeOf(before, after []*harm, doubtsBefore, doubtsAfter []string) *Change {
	fresh, existing := compare(before, after)
	c := &Change{Verdict: VerdictOf(fresh), Findings: fresh}
	c.Existing = slice.Count(existing, func(f Finding) bool { return f.Verdict > Safe })
	c.Doubts = List(slice.Where(doubtsAfter, func(doubt string) bool { return !slices.Contains(doubtsBefore, doubt) }))
	if c.Existing > 0 { // A plan's proofs look no further than its worst finding.
		c.Doubts = append(c.Doubts, "a new problem may be missed where the cluster already has a bigger one")
	} else if len(doubtsBefore) > 0 {
		c.Doubts = append(c.Doubts, "the plan without this change is not certain")
	}
	c.Certain = len(c.Doubts) == 0
	return c
}
