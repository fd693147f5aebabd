package text

import (
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// change writes only what the manifests make worse. Scenario is the subject of a sentence, such as "Losing one node".
func change(p *Printer, scenario string, c *result.Change) {
	tone, worse := VerdictTone(c.Verdict, c.Certain), slice.Count(c.Findings, func(f result.Finding) bool { return f.Verdict > result.Safe })
	if worse == 0 {
		p.Linef(tone, "%s: this change %smakes nothing worse.", scenario, when(!c.Certain, "probably "))
	} else {
		p.Linef(tone, "%s is %s with this change: %s new or worse.", scenario, Hedged(c.Verdict, c.Certain),
			english.Count(worse, "problem")+english.Agree(worse, " is", " are"))
	}
	doubts(p, c.Doubts)
	p.Findings(slice.Map(c.Findings, func(f result.Finding) result.Finding {
		f.Message = when(f.Applying, "When the change is applied: ") + f.Message
		return f
	}))
	notCounted(p, c.Existing, "problem")
}

func notCounted(p *Printer, n int, noun string) {
	if n > 0 {
		p.Linef(Faint, "%s %s ignored. To see %s, leave out --only-new.",
			english.Count(n, "existing "+noun), english.Agree(n, "is", "are"), english.Agree(n, "it", "them"))
	}
}
