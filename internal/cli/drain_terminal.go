package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/client-go/rest"

	"github.com/slackwater-dev/slackwater/internal/drain"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/output/text"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// whereTo names the cluster that is about to be changed.
func (f *clusterFlags) whereTo(config *rest.Config) string {
	if name := f.contextName(); name != "" {
		return fmt.Sprintf("Context %s, at %s", name, config.Host)
	}
	return "Cluster at " + config.Host
}

func showProgress(progress *text.Progress) func(drain.Event) {
	tones := map[drain.Kind]text.Tone{drain.Waiting: text.Faint, drain.Warning: text.Risky, drain.Finished: text.Good}
	var position string
	return func(event drain.Event) {
		switch event.Kind {
		case drain.Planned:
			progress.Close() // A question may follow.
			progress.Print(func(p *text.Printer) { text.Verdict(p, event.Plan) })
		case drain.Status:
			progress.Status(position + event.Message)
		case drain.Started:
			position = event.Position + ": "
			progress.News(text.Plain, event.Message)
		case drain.Gone:
		default:
			progress.News(tones[event.Kind], event.Message)
		}
	}
}

func confirmNodes(cmd *cobra.Command) func(context.Context, []string) bool {
	return func(ctx context.Context, nodes []string) bool {
		if len(nodes) < 2 {
			return true
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Drain %d nodes (%s)? [y/N] ", len(nodes), text.Safe(english.List(nodes)))
		answer, _ := abandonable(ctx, func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') }) // No answer is no.
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
	}
}
