package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/output/html"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/report"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/file"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report --out FILE.html",
		Short: "Put the losses, upgrades and fixes on one page, for a cluster or a team",
		Long: `Write one HTML file with the nodes and their pods, what losing each node and zone does, the upgrade of
each pool, and what to fix first. It loads nothing, so it can be mailed and opened anywhere.`,
		Example: `  slackwater report --out report.html
  slackwater report -n shop --out shop.html
  slackwater report --from cluster.json --by team --title Production --out report.html`,
		Args: noArguments("--from or --out"),
	}
	input := addSchedulerFlag(cmd, addClusterFlags(cmd))
	auditOptions := addAuditFlags(cmd, input.clusterFlags)
	out := cmd.Flags().String("out", "", "Write to this `FILE`, or to standard output for -")
	title := cmd.Flags().String("title", "", "Call the cluster by this `NAME` (default: its context, or the name of --from)")
	since := cmd.Flags().StringArray("since", nil, "Find restarts against this earlier `SNAPSHOT`; repeatable")
	describeNamespace(cmd, "Write the report for the team of this namespace: its workloads only, and the fixes that it can make itself")
	by := addByFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" {
			return usageError(cmd, errors.New("say where to write it: --out FILE.html, or --out - for standard output"))
		}
		if err := checkNotInput(*out, slices.Concat(input.from, *since)); err != nil {
			return err
		}
		earlier, err := readEarlier(cmd, input.clusterFlags, *since)
		if err != nil {
			return err
		}
		snapshot, model, err := input.readWithModel(cmd, laterThan(earlier), input.checkNamespace)
		if err != nil {
			return err
		}
		options := report.Options{
			Title: cmp.Or(*title, input.title()), Version: version(), Model: model, Audit: auditOptions(),
			By: by.text, Since: earlier,
		}
		options.Audit.Autoscaling = model.Autoscaling
		SpareMemory(SweepGCPercent)
		page, err := awaitLosses(cmd, "Making the report", func(progress func(done, total int)) (*result.Report, error) {
			options.Model.Progress = progress
			return report.Build(cmd.Context(), snapshot, options)
		})
		if err != nil {
			return err
		}
		if *out == "-" {
			return html.Write(cmd.OutOrStdout(), page)
		}
		if err := file.WriteFile(*out, func(w io.Writer) error { return html.Write(w, page) }); err != nil {
			return err
		}
		p := text.NewPrinter(cmd.ErrOrStderr())
		p.Linef(text.Plain, "Wrote %s. %s", *out, html.Headline(page))
		return p.Flush()
	}
	return cmd
}

// checkNotInput keeps a slip of the shell's completion from replacing a dump with what was made from it.
func checkNotInput(out string, inputs []string) error {
	target, _ := os.Stat(out) // A file that is not there is the same as no other.
	for _, path := range inputs {
		if input, _ := os.Stat(path); os.SameFile(input, target) {
			return fmt.Errorf("--out %s is also the input: name another file", out)
		}
	}
	return nil
}

// title names the cluster, and gives no folder away.
func (f *clusterFlags) title() string {
	if len(f.from) == 0 {
		return cmp.Or(f.contextName(), "cluster")
	}
	paths := slice.Where(f.from, func(path string) bool { return path != file.Stdin })
	return cmp.Or(strings.Join(slice.Map(paths, filepath.Base), ", "), "cluster")
}
