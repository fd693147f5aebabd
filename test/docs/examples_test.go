package docs_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/slackwater-dev/slackwater/internal/cli"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// TestExamples checks the flags of every slackwater command in an sh or console block, and runs
// those that need no cluster. In a console block they must print what the page shows.
func TestExamples(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(page, func(t *testing.T) {
			enterSandbox(t)
			keepCurrent(t, page, fenced.ReplaceAllStringFunc(read(t, page), func(block string) string {
				switch parts := fenced.FindStringSubmatch(block); parts[1] {
				case "sh":
					checkScript(t, parts[2])
				case "console":
					return "```console\n" + replay(t, parts[2]) + "```"
				}
				return block
			}))
		})
	}
}

func TestReadmeStartsWithAPlanThatPassesAndTheTestCommand(t *testing.T) {
	enterSandbox(t)
	blocks := fenced.FindAllStringSubmatch(read(t, "README.md"), 2)
	first, _, _ := strings.Cut(strings.TrimPrefix(blocks[0][2], "$ "), "\n")
	if output, code := run(t, commandsIn(t, first)[0]...); code != cli.ExitOK {
		t.Errorf("%s exits %d:\n%s", first, code, output)
	}
	if !strings.Contains(read(t, ".ci/run"), "\ncheck "+blocks[1][2]) {
		t.Errorf(".ci/run does not run the README's %q", blocks[1][2])
	}
}

// enterSandbox moves to a folder that has only the examples, and hides every cluster.
func enterSandbox(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "none")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	labtest.Must(t, os.CopyFS("examples", os.DirFS(filepath.Join(repository, "examples"))))
}

func checkScript(t *testing.T, script string) {
	for _, args := range commandsIn(t, script) {
		checkFlags(t, args)
		if !offline(args) {
			continue
		}
		if output, code := run(t, args...); code == cli.ExitCannotRun {
			t.Errorf("slackwater %q cannot run:\n%s", args, output)
		}
	}
}

// replay returns a terminal session with today's output under each command that needs no cluster.
func replay(t *testing.T, session string) string {
	if !strings.HasPrefix(session, "$ ") {
		return session
	}
	var replayed strings.Builder
	var output string
	code := -1 // of the last command, if it was run
	for _, turn := range strings.Split("\n"+strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
		typed, _, _ := strings.Cut(turn, "\n")
		for strings.HasSuffix(typed, `\`) {
			next, _, _ := strings.Cut(turn[len(typed)+1:], "\n")
			typed += "\n" + next
		}
		switch commands := commandsIn(t, typed); {
		case len(commands) == 1 && offline(commands[0]) && !strings.ContainsAny(typed, "|<>"):
			output, code = run(t, commands[0]...)
			fmt.Fprintf(&replayed, "$ %s\n%s", typed, output)
		case typed == "echo $?" && code >= 0:
			fmt.Fprintf(&replayed, "$ %s\n%d\n", typed, code)
		default:
			checkScript(t, typed)
			fmt.Fprintf(&replayed, "$ %s\n", turn)
			code = -1
		}
	}
	return replayed.String()
}

// commandsIn returns the arguments of each call of slackwater in a script.
func commandsIn(t *testing.T, script string) (commands [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	shell := &expand.Config{ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported }}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			if words[i], err = expand.Literal(shell, word); err != nil {
				words[i] = "substituted"
			}
		}
		for _, program := range [][]string{{"slackwater"}, {"kubectl", "slackwater"}, {"go", "run", "./cmd/slackwater"}} {
			if len(words) > len(program) && slices.Equal(words[:len(program)], program) {
				commands = append(commands, words[len(program):])
			}
		}
		return true
	})
	return commands
}

func checkFlags(t *testing.T, args []string) {
	root := cli.NewRoot("slackwater")
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("slackwater %q: %v", args, err)
	}
}

// offline reports whether a command reads only the bundled examples, or is the calculator.
func offline(args []string) bool {
	bundled := args[0] == "size" && slices.Contains(args, "--pod")
	for i, arg := range args[1:] {
		if slices.Contains([]string{"--from", "-f", "--since", "--scheduler-config"}, args[i]) && !strings.HasPrefix(arg, "examples/") {
			return false
		}
		bundled = bundled || args[i] == "--from"
	}
	return bundled
}

// run returns both streams, as a terminal would mix them.
func run(t *testing.T, args ...string) (output string, code int) {
	var screen strings.Builder
	code = cli.Run(t.Context(), append([]string{"slackwater"}, args...), cli.Streams{In: strings.NewReader(""), Out: &screen, Err: &screen})
	return screen.String(), code
}
