// Package text writes results for people. Each kind of result has a function of its name, which takes a Printer.
package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"

	"github.com/slackwater-dev/slackwater/internal/result"
)

// Tone is how a piece of text stands out on a terminal. Elsewhere all are alike.
type Tone int

// The tones. From Good on, a greater one is more alarming.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Unsure
	Risky
	Bad
)

var marks = map[Tone]string{Plain: "→", Faint: "·", Good: "✓", Risky: "!", Bad: "✗"}

// Printer writes text for people. It makes all that it is given Safe, and keeps the first write error for Flush.
type Printer struct {
	// Wide asks for the extra rows and columns of -o wide.
	Wide bool

	out             *bufio.Writer
	styles          map[Tone]lipgloss.Style
	started, gapDue bool
	// recorded is nil except under Record.
	recorded *recording
}

// NewPrinter returns a Printer that uses colour only if w is a terminal that wants it.
func NewPrinter(w io.Writer) *Printer {
	style := lipgloss.NewRenderer(w).NewStyle()
	const red, green, yellow = lipgloss.Color("1"), lipgloss.Color("2"), lipgloss.Color("3")
	return &Printer{out: bufio.NewWriter(w), styles: map[Tone]lipgloss.Style{
		Strong: style.Bold(true), Faint: style.Faint(true),
		Good: style.Foreground(green), Unsure: style.Foreground(yellow), Risky: style.Foreground(yellow), Bad: style.Foreground(red),
	}}
}

// Linef writes one line.
func (p *Printer) Linef(tone Tone, format string, args ...any) {
	p.tonedLine(tone, p.paint(tone, fmt.Sprintf(format, args...)))
}

// Error writes why a command failed.
func (p *Printer) Error(err error) {
	lead := p.paint(Bad, "error:") + " "
	for line := range strings.Lines(err.Error()) {
		// Cobra's suggestions come after an empty line, and start with a tab.
		if line = strings.Trim(line, "\t\n"); line != "" {
			p.line(lead + Safe(line))
			lead = "  "
		}
	}
}

// Findings writes a paragraph of findings, or one for each owner if they have owners.
func (p *Printer) Findings(findings []result.Finding) {
	groups := result.ByOwner(findings)
	for _, group := range groups {
		if p.gap(); groups[0].Owner != "" {
			p.Linef(Strong, "%s", cmp.Or(when(group.Owner != "", "Owner: "+group.Owner), "No owner"))
		}
		p.list(group.Findings)
	}
	p.gap()
}

// list writes, of each finding, the mark of its severity, the message, where the object was read, and below them the remedy.
func (p *Printer) list(findings []result.Finding) {
	for _, f := range findings {
		reference := when(f.File != "", " ("+f.File+when(f.Line > 0, ":"+strconv.Itoa(f.Line))+")")
		message := when(f.Lost != "", "If "+f.Lost+" is lost: ") + f.Message
		p.line(p.mark(f.Severity) + " " + Safe(message) + p.paint(Faint, reference+p.ifWide(" ["+string(f.Code)+"]")))
		if f.Remedy != "" {
			p.Linef(Plain, "  %s", f.Remedy)
		}
	}
}

// owned reports whether --by has given any of the findings an owner.
func owned(findings []result.Finding) bool {
	return slices.ContainsFunc(findings, func(f result.Finding) bool { return len(f.Owners) > 0 })
}

func (p *Printer) mark(severity result.Severity) string {
	tone := map[result.Severity]Tone{result.Error: Bad, result.Warning: Risky, result.Info: Faint}[severity]
	return p.paint(tone, marks[tone])
}

// Flush writes what is buffered, and reports whether every write succeeded.
func (p *Printer) Flush() error { return p.out.Flush() }

// gap asks for one empty line, if there is text both before and after it.
func (p *Printer) gap() { p.gapDue = p.started }

func (p *Printer) ifWide(text string) string { return when(p.Wide, text) }

// paint makes text Safe, and gives it a tone.
func (p *Printer) paint(tone Tone, text string) string {
	if tone == Plain || text == "" || p.recorded != nil {
		return Safe(text)
	}
	return p.styles[tone].Render(Safe(text))
}

// line takes text that is already safe. The buffer holds on to any error.
func (p *Printer) line(text string) { p.tonedLine(Plain, text) }

func (p *Printer) tonedLine(tone Tone, text string) {
	if p.recorded != nil {
		p.recorded.addLine(tone, text, p.gapDue)
	}
	_, _ = p.out.WriteString(when(p.gapDue, "\n") + text + "\n")
	p.started, p.gapDue = true, false
}

// Safe returns text as one line that cannot steer a terminal. Line breaks,
// escape sequences, direction overrides and broken bytes are spelled out, as \n or \x1b.
func Safe(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
