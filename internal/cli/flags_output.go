package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/render"
)

// outputFlag is -o.
type outputFlag struct {
	format  string
	formats []string
}

// addOutputFlag offers the usual formats and any extra ones, which the command
// must then handle itself before it calls print.
func addOutputFlag(cmd *cobra.Command, extra ...string) *outputFlag {
	f := &outputFlag{format: "table", formats: append([]string{"table", "wide", "json", "yaml"}, extra...)}
	cmd.Flags().VarP(f, "output", "o", "Output format: "+strings.Join(f.formats, ", "))
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.formats, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *outputFlag) Type() string   { return "FORMAT" }
func (f *outputFlag) String() string { return f.format }

func (f *outputFlag) Set(format string) error {
	if !slices.Contains(f.formats, format) {
		return fmt.Errorf("choose from %s", strings.Join(f.formats, ", "))
	}
	f.format = format
	return nil
}

// print writes answer as JSON or YAML, or has text write it for people.
func (f *outputFlag) print(cmd *cobra.Command, answer any, text func(*render.Printer)) error {
	switch f.format {
	case "json":
		return render.JSON(cmd.OutOrStdout(), answer)
	case "yaml":
		return render.YAML(cmd.OutOrStdout(), answer)
	}
	p := render.NewPrinter(cmd.OutOrStdout())
	p.Wide = f.format == "wide"
	text(p)
	return p.Flush()
}
