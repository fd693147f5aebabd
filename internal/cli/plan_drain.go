package cli

import (
	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/plan"
)

func newPlanDrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain NODE... | -l SELECTOR",
		Short: "Say what draining nodes would do",
		Long: `Say what draining nodes would do: the order, where each pod goes, who is preempted, which workloads
are down for a while, and how many more nodes would be enough.

It takes every flag of drain. It never runs --exec, and never queries --gate.`,
		Example: `  slackwater plan drain node-a --ignore-daemonsets
  slackwater plan drain -l pool=old --ignore-daemonsets --surge --from cluster.json`,
	}
	flags, choice, drain := addPlanFlags(cmd, applyFirstUsage), addNodeChoice(cmd), addDrainFlags(cmd)
	cmd.ValidArgsFunction = flags.input.completeNodes
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		nodes, err := choice.names(cmd, args)
		if err != nil {
			return err
		}
		if err := drain.check(); err != nil {
			return usageError(cmd, err)
		}
		snapshot, model, err := flags.read(cmd)
		if err != nil {
			return err
		}
		if nodes, err = choice.resolve(snapshot, nodes); err != nil {
			return err
		}
		p, err := plan.Drain(cmd.Context(), snapshot, drain.planOptions(nodes, snapshot.TakenAt, model))
		if err != nil {
			return err
		}
		return printPlan(cmd, p.Plan, flags.output, flags.threshold)
	}
	return cmd
}
