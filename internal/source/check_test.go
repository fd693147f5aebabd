package source_test

import (
	"strings"
	"testing"
)

func TestAmountsThatCannotBeCounted(t *testing.T) {
	const pod = "kind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: c\n"
	for text, fault := range map[string]string{
		`    resources: {requests: {cpu: "1e30"}}`:                               "more cpu than can be counted in container c",
		`    resources: {requests: {cpu: "1e15"}}`:                               "more cpu than can be counted in container c",
		`    resources: {limits: {memory: 100Ei}}`:                               "more memory than can be counted in container c",
		`  initContainers: [{name: i, resources: {requests: {memory: "1e30"}}}]`: "more memory than can be counted in container i",
		`  resources: {requests: {memory: "1e30"}}`:                              "more memory than can be counted in spec.resources",
		`  overhead: {cpu: "1e30"}`:                                              "more cpu than can be counted in spec.overhead",
		`  overhead: {cpu: -1}`:                                                  "a negative amount of cpu in spec.overhead",
		`    resources: {requests: {memory: 1Gi}, limits: {memory: "1e30"}}`:     "",
		`    resources: {requests: {cpu: 9000, memory: 64Ti, a.io/bytes: 1Ti}}`:  "",
	} {
		want := ""
		if fault != "" {
			want = "input-invalid: default/p asks for " + fault + ", so it is skipped."
		}
		same(t, text, strings.Join(messages(readText(t, pod+text)), "\n"), want)
	}
}
