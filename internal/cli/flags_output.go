package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/render"
)

// outputFlag is -o.
type outputFlag struct{ wordFlag }

// addOutputFlag offers the usual formats and any extra ones, which the command
// must then handle itself before it calls print.
func addOutputFlag(cmd *cobra.Command, extra ...string) *outputFlag {
	f := &outputFlag{wordFlag{"table", append([]string{"table", "wide", "json", "yaml"}, extra...)}}
	cmd.Flags().VarP(f, "output", "o", "Output format: "+strings.Join(f.choices, ", "))
	completeChoices(cmd, "output", f.choices...)
	return f
}

func (f *outputFlag) Type() string { return "FORMAT" }

// print writes answer as JSON or YAML, or has text write it for people.
func (f *outputFlag) print(cmd *cobra.Command, answer any, text func(*render.Printer)) error {
	switch f.word {
	case "json":
		return render.JSON(cmd.OutOrStdout(), answer)
	case "yaml":
		return render.YAML(cmd.OutOrStdout(), answer)
	}
	p := render.NewPrinter(cmd.OutOrStdout())
	p.Wide = f.word == "wide"
	text(p)
	return p.Flush()
}
