package result

import (
	"cmp"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
)

// Severity says how much a finding matters.
type Severity string

// The severities, worst first.
const (
	// Error is wrong as written, and will fail or do harm.
	Error Severity = "error"
	// Warning is a risk that someone may have chosen.
	Warning Severity = "warning"
	// Info is context.
	Info Severity = "info"
)

var worstFirst = []Severity{Error, Warning, Info}

// Reaches reports whether s is as bad as limit, or worse. Nothing reaches a limit that is no severity, such as "never".
func (s Severity) Reaches(limit Severity) bool {
	return slices.Index(worstFirst, s) <= slices.Index(worstFirst, limit)
}

// Finding is one thing worth telling: what, about which objects, and the way out.
type Finding struct {
	Code     Code         `json:"code"`
	Severity Severity     `json:"severity"`
	Objects  []ref.Object `json:"objects"`
	Message  string       `json:"message"`
	Remedy   string       `json:"remedy"`

	// Verdict is what this finding alone would make of a plan.
	Verdict Verdict `json:"verdict,omitzero"`
	// Consent is the kubectl flag that a drain lacks. No other flag stands in for it.
	Consent string `json:"consent,omitempty"`
	// File and Line say where the first object was read.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Owners are the teams that it concerns, under --by.
	Owners []string `json:"owners,omitempty"`
	// Lost is the node, zone or label value whose loss it is about, in a list that covers several.
	Lost string `json:"lost,omitempty"`

	// NeedsNodes is true if the remedy is to add nodes, which a namespace's owners cannot do.
	NeedsNodes bool `json:"-"`
	// ForOperators is the end of Remedy, if that offers a way out which those owners do not have.
	ForOperators string `json:"-"`
	// Applying is true if applying the manifests does this, and not the drain or the loss that follows.
	Applying bool `json:"-"`
	// Extent is set where the pods among Objects do not show how bad it is.
	Extent Extent `json:"-"`
}

// OfferOperators ends the remedy with another way out, which only the cluster's operators have.
func (f *Finding) OfferOperators(phrase string) {
	f.ForOperators = " Or " + phrase + "."
	f.Remedy += f.ForOperators
}

// Extent tells the worse of two findings about the same objects.
type Extent struct{ Pods, Seconds int }

// SortFindings returns findings worst first, without repeats, and with no null list.
func SortFindings(findings []Finding) []Finding {
	sorted := append([]Finding{}, findings...)
	for i := range sorted {
		objects := append([]ref.Object{}, sorted[i].Objects...)
		slices.SortFunc(objects, ref.Compare)
		sorted[i].Objects = slices.Compact(objects)
	}
	slices.SortFunc(sorted, compareFindings)
	return slices.CompactFunc(sorted, func(a, b Finding) bool { return compareFindings(a, b) == 0 })
}

func compareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(slices.Index(worstFirst, a.Severity), slices.Index(worstFirst, b.Severity)),
		cmp.Compare(b.Verdict, a.Verdict),
		cmp.Compare(a.Code, b.Code),
		slices.CompareFunc(a.Objects, b.Objects, ref.Compare),
		cmp.Compare(a.Message, b.Message),
		cmp.Compare(a.Lost, b.Lost),
	)
}
