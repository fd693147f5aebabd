package text

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Audit writes the count, and then the findings under a heading for each owner, or else for each code.
func Audit(p *Printer, answer result.Audit) {
	p.Linef(Strong, "%s", AuditHeadline(answer))
	if owned(answer.Findings) {
		p.Wide = true // No heading gives the code that the annotation takes.
		p.Findings(answer.Findings)
	} else {
		for _, group := range answer.ByCode() {
			p.gap()
			p.Linef(Strong, "%s: %s", group[0].Code, group[0].Code.Summary())
			p.list(group)
		}
	}
	p.gap()
	notCounted(p, ptr.Deref(answer.Existing, 0), "finding")
	if slices.ContainsFunc(answer.Findings, func(f result.Finding) bool { return answer.Existing == nil || f.Severity != result.Info }) {
		p.Linef(Faint, "To accept a finding, annotate its object with %s: CODE.", result.IgnoreAnnotation)
	}
}

// AuditHeadline counts an audit's findings.
func AuditHeadline(answer result.Audit) string {
	counted := func(severity result.Severity) string {
		return english.Count(slice.Count(answer.Findings, func(f result.Finding) bool { return f.Severity == severity }), string(severity))
	}
	if answer.Existing != nil {
		return fmt.Sprintf("This change adds %s and %s.", counted(result.Error), counted(result.Warning))
	}
	return fmt.Sprintf("%s and %s in %s.", counted(result.Error), counted(result.Warning), english.Count(answer.Workloads, "workload")) +
		when(answer.Silenced > 0, fmt.Sprintf(" Annotations silence %d more.", answer.Silenced))
}
