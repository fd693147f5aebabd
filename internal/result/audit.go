package result

import "slices"

// Audit lists the settings that will hurt in a disruption.
type Audit struct {
	Header
	Findings []Finding `json:"findings"`
	// Workloads counts those that were checked.
	Workloads int `json:"workloads"`
	// Silenced counts the findings that an annotation left out.
	Silenced int `json:"silenced"`
}

// Failed reports whether any finding is an error.
func (a Audit) Failed() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Severity == Error })
}
