// Package result holds what commands answer. The types are the `-o json`
// output: fields may be added, but never renamed or removed. Lists are sorted,
// and empty rather than null.
package result

// APIVersion is the version of every result.
const APIVersion = "slackwater.dev/v1alpha1"

// Header starts every result.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// NewHeader returns the header for a kind of result.
func NewHeader(kind string) Header { return Header{APIVersion: APIVersion, Kind: kind} }

// List returns items, or an empty list in place of nil, which would print as null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
