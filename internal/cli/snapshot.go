package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/inventory"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/source/file"
)

func newSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot --out FILE",
		Short: "Save the cluster for offline use",
		Long: `Save the cluster to a file, for use with --from. Commands then answer as they would on the live cluster.
The file has only the fields that Slackwater reads: no Secrets, ConfigMaps, environment values or command lines.
Only you may read the file. It replaces an older one only after it is completely written.`,
		Example: `  slackwater snapshot --out cluster.json
  slackwater snapshot --from support-bundle.tar.gz --out cluster.json.gz`,
		Args: noArguments("--from or --out"),
	}
	input := addClusterFlags(cmd)
	out := cmd.Flags().String("out", "", "Write to this `FILE`, compressed if it ends in .gz, or to standard output for -")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" {
			return usageError(cmd, errors.New("say where to save it: --out FILE, or --out - for standard output"))
		}
		if err := checkNotInput(*out, input.from); err != nil {
			return err
		}
		snapshot, err := input.read(cmd)
		if err != nil {
			return err
		}
		if *out == "-" {
			err = file.Write(cmd.Context(), cmd.OutOrStdout(), snapshot)
		} else {
			stop := showIfSlow(cmd, "Saving the cluster")
			err = file.Save(cmd.Context(), *out, snapshot)
			stop()
		}
		if err != nil {
			return err
		}
		p := text.NewPrinter(cmd.ErrOrStderr())
		p.Findings(append(inventory.Gaps(snapshot), inventory.NeverListed(snapshot)...))
		if *out != "-" {
			nodes, pods := len(snapshot.Nodes), len(snapshot.Pods)
			p.Linef(text.Plain, "Saved %s, %s and %s to %s.", english.Count(nodes, "node"), english.Count(pods, "pod"),
				english.Count(len(snapshot.Objects())-nodes-pods, "other object"), *out)
		}
		return p.Flush()
	}
	return cmd
}
