package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/drain"
	"github.com/slackwater-dev/slackwater/internal/output/text"
)

func newUncordonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uncordon NODE... | -l SELECTOR",
		Short: "Return drained nodes to service, and undo the drain's other changes",
		Long: `Return nodes to service, whether their drain finished, failed or is still running: lift the cordon and
the load-balancer label, give pods that --surge detached back to their ReplicaSets, and remove placeholders.
Pods that have moved stay where they are.

A cordon that someone else set stays, with exit code 1, unless you add --force.`,
		Example: `  slackwater uncordon node-a
  slackwater uncordon -l pool=web`,
	}
	kube := addKubeFlags(cmd)
	choice, output := addNodeChoice(cmd, kube), addOutputFlag(cmd)
	force := cmd.Flags().Bool("force", false, "Also lift a cordon that someone else set")
	refuseFiles(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := kube.restConfig()
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), text.Safe(kube.whereTo(config)))
		request := drain.UndoRequest{Nodes: choice.names, Selector: choice.selector, Force: *force}
		stop := showIfServerIsSlow(cmd, "Uncordoning", config)
		answer, err := drain.Drainer{Config: config}.Undo(cmd.Context(), request)
		if stop(); err != nil {
			return err
		}
		if err := printResult(cmd, output, answer, text.Uncordon); err != nil || len(answer.Findings) == 0 {
			return err
		}
		return exitError{code: ExitNo}
	}
	return cmd
}
