package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// wordFlag takes one of a few words.
type wordFlag struct {
	word    string
	choices []string
}

// addWordFlag makes the first choice the default.
func addWordFlag(cmd *cobra.Command, name, usage string, choices ...string) *wordFlag {
	f := &wordFlag{choices[0], choices}
	cmd.Flags().Var(f, name, usage)
	completeChoices(cmd, name, choices...)
	return f
}

func (f *wordFlag) Type() string   { return strings.Join(f.choices, "|") }
func (f *wordFlag) String() string { return f.word }

func (f *wordFlag) Set(word string) error {
	if !slices.Contains(f.choices, word) {
		return fmt.Errorf("choose from %s", strings.Join(f.choices, ", "))
	}
	f.word = word
	return nil
}
