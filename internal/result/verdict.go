package result

import (
	"fmt"
	"slices"
)

// Verdict is the worst thing that a plan does. A greater verdict is worse.
type Verdict int

// The verdicts, mildest first.
const (
	Safe Verdict = iota
	Disruptive
	Harmful
	Blocked
	// Never is a threshold that no plan reaches.
	Never
)

var verdictNames = []string{"safe", "disruptive", "harmful", "blocked", "never"}

func (v Verdict) String() string { return verdictNames[v] }

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error {
	i := slices.Index(verdictNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is no verdict", text)
	}
	*v = Verdict(i)
	return nil
}

// VerdictOf returns the worst verdict among findings.
func VerdictOf(findings []Finding) Verdict {
	worst := Safe
	for _, f := range findings {
		worst = max(worst, f.Verdict)
	}
	return worst
}
