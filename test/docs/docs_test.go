// Package docs_test keeps the README and the manual true. It runs their examples, follows their
// links, and generates the pages that come from the code:
//
//	go test ./test/docs -update
package docs_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

var update = flag.Bool("update", false, "rewrite the generated pages, and the output that examples show")

// repository is absolute, because examples run in a folder of their own.
var repository, _ = filepath.Abs("../..")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	labtest.Must(t, err)
	return string(text)
}

// glob returns paths from the top of the repository.
func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repository, pattern))
	labtest.Must(t, err)
	for i := range paths {
		paths[i], err = filepath.Rel(repository, paths[i])
		labtest.Must(t, err)
	}
	return paths
}

func pages(t *testing.T) []string { return slices.Concat(glob(t, "*.md"), glob(t, "docs/*.md")) }

// keepCurrent fails if a file is not as wanted, or under -update makes it so.
func keepCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		labtest.Must(t, os.WriteFile(filepath.Join(repository, path), []byte(want), 0o644))
	} else if diff := cmp.Diff(strings.Split(read(t, path), "\n"), strings.Split(want, "\n")); diff != "" {
		t.Errorf("%s is out of date; run: go test ./test/docs -update\n%s", path, diff)
	}
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// fenced matches a code block, with its language and its text.
var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func anchorOf(heading string) string {
	return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func TestArchitectureListsEveryPackage(t *testing.T) {
	listed := captures("`(internal/\\w+)`", read(t, "docs/architecture.md"))
	if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(listed))), glob(t, "internal/*")); diff != "" {
		t.Errorf("docs/architecture.md (-) differs from the tree (+):\n%s", diff)
	}
}

func TestEveryFindingCodeHasOneRow(t *testing.T) {
	rows := captures("(?m)^\\| `([a-z-]+)` \\|", read(t, "docs/findings.md"))
	if diff := cmp.Diff(slices.Sorted(slices.Values(rows)), parseResults(t).constants["Code"]); diff != "" {
		t.Errorf("docs/findings.md (-) differs from internal/result (+):\n%s", diff)
	}
}

// A refusal prints the --allow that gets past it, so that flag must take the code.
func TestEveryCodeWithAVerdictCanBeAllowed(t *testing.T) {
	codes := captures("(?m)^\\| `([a-z-]+)` \\|.*\\| (?:disruptive|harmful|blocked) \\|$", read(t, "docs/findings.md"))
	if len(codes) == 0 {
		t.Error("docs/findings.md gives no code a verdict")
	}
	for _, code := range codes {
		if _, err := result.ParseAllowance(code); err != nil {
			t.Error(err)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range captures(`\]\(([^):]+)\)`, read(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			headings := captures(`(?m)^#+ (.*)`, fenced.ReplaceAllString(read(t, target), ""))
			if anchor != "" && !slices.ContainsFunc(headings, func(heading string) bool { return anchorOf(heading) == anchor }) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}
