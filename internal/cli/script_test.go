package cli_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/slackwater-dev/slackwater/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the files in a script that a failing cmp names")

// TestScripts runs testdata/script/*.txtar. Beside testscript's own commands, a script has:
//
//	slackwater ARG... [< FILE]          runs the command line, which must exit 0
//	exits N slackwater ARG... [< FILE]  the same, for exit code N
//
// $REPO is the top of the repository. $CORPUS is set if the condition [corpus] holds.
func TestScripts(t *testing.T) {
	// In-cluster credentials must not lead a script to a real cluster.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", "")
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	corpus := os.Getenv("SLACKWATER_CORPUS")
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join(here, "testdata", "script"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", filepath.Join(here, "..", ".."))
			env.Setenv("CORPUS", corpus)
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "corpus" {
				return false, os.ErrInvalid
			}
			return corpus != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"slackwater": func(ts *testscript.TestScript, negated bool, args []string) {
				runScripted(ts, negated, cli.ExitOK, append([]string{"slackwater"}, args...))
			},
			"exits": func(ts *testscript.TestScript, negated bool, args []string) {
				if len(args) < 2 {
					ts.Fatalf("usage: exits N slackwater ARG...")
				}
				code, err := strconv.Atoi(args[0])
				ts.Check(err)
				runScripted(ts, negated, code, args[1:])
			},
		},
	})
}

// process guards the working folder and the environment, which scripts share.
var process sync.Mutex

func runScripted(ts *testscript.TestScript, negated bool, want int, args []string) {
	if negated {
		ts.Fatalf("state the exit code: exits N slackwater ARG...")
	}
	stdin := ""
	if n := len(args); n > 2 && args[n-2] == "<" {
		stdin, args = ts.ReadFile(args[n-1]), args[:n-2]
	}

	process.Lock()
	defer process.Unlock()
	before, err := os.Getwd()
	ts.Check(err)
	ts.Check(os.Chdir(ts.MkAbs(".")))
	defer func() { ts.Check(os.Chdir(before)) }()
	ts.Check(os.Setenv("KUBECONFIG", ts.Getenv("KUBECONFIG")))

	got := cli.Run(context.Background(), args, cli.Streams{In: strings.NewReader(stdin), Out: ts.Stdout(), Err: ts.Stderr()})
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}
