package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/incident/restarts"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/source/file"
)

func newRestartsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restarts [--since SNAPSHOT]",
		Short: "Find restarts that kubectl get pods hides",
		Long: `Find the times that a node's containers all died and came back. When a machine is replaced under
its old name, its pods keep their age and show no restart.

A restart is certain if the controller recorded it, or if it shows against an earlier snapshot.
From one snapshot alone it is suspected.`,
		Example: `  slackwater restarts
  slackwater restarts --since yesterday.json -o wide`,
		Args: noArguments("--from or --since"),
	}
	input, output := addClusterFlags(cmd), addOutputFlag(cmd)
	describeNamespace(cmd, "Show only this namespace's pods, and the restarts that hit them")
	since := cmd.Flags().StringArray("since", nil,
		"Compare with this earlier `SNAPSHOT` (file, folder, or - for standard input); repeatable")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		earlier, err := readEarlier(cmd, input, *since)
		if err != nil {
			return err
		}
		snapshot, err := input.read(cmd, forRestarts("the input"), laterThan(earlier), input.checkNamespace)
		if err != nil {
			return err
		}
		report := restarts.Find(snapshot, restarts.Options{Since: earlier, Namespace: input.onlyNamespace()})
		return printResult(cmd, output, report, text.Restarts)
	}
	return cmd
}

// readEarlier returns nil without --since.
func readEarlier(cmd *cobra.Command, input *clusterFlags, paths []string) (*cluster.Snapshot, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if _, err := time.ParseDuration(paths[0]); err == nil {
		return nil, usageError(cmd, fmt.Errorf("--since takes a file that 'slackwater snapshot' saved, "+
			"not a time: if the file is called %[1]s, write ./%[1]s", paths[0]))
	}
	if slices.Contains(paths, file.Stdin) && slices.Contains(input.from, file.Stdin) {
		return nil, errors.New("--from and --since cannot both read standard input: put one in a file")
	}
	defer showIfSlow(cmd, "Reading --since")()
	earlier, err := file.Read(cmd.Context(), paths, cmd.InOrStdin(), input.namespace())
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	return earlier, forRestarts("--since")(earlier)
}

func forRestarts(name string) check {
	return func(s *cluster.Snapshot) error {
		if err := s.CheckListed("Node", "Pod"); err != nil || len(s.Nodes) > 0 {
			return err
		}
		return fmt.Errorf("%s has no Nodes, and this command needs them: save the whole cluster with 'slackwater snapshot'", name)
	}
}

func laterThan(earlier *cluster.Snapshot) check {
	return func(s *cluster.Snapshot) error {
		if earlier == nil || s.TakenAt.IsZero() || !earlier.TakenAt.After(s.TakenAt) {
			return nil
		}
		return fmt.Errorf("--since is of %s, and the cluster of %s: give --since the earlier of the two",
			earlier.TakenAt.UTC().Format(time.RFC3339), s.TakenAt.UTC().Format(time.RFC3339))
	}
}
