package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/slackwater-dev/slackwater/internal/slice"
)

// table is plain aligned columns. A column whose heading is empty is left out.
type table struct {
	headings []string
	rows     [][]cell
}

type cell struct {
	text string
	tone Tone
}

func newTable(headings ...string) *table { return &table{headings: headings} }

// add appends a row. A value that is not a cell is written as fmt would. An empty one reads "-".
func (t *table) add(values ...any) {
	var row []cell
	for i, value := range values {
		c, isCell := value.(cell)
		if !isCell {
			c.text = fmt.Sprint(value)
		}
		if t.headings[i] != "" {
			row = append(row, cell{Safe(cmp.Or(c.text, "-")), c.tone})
		}
	}
	t.rows = append(t.rows, row)
}

// table writes t as a paragraph, or nothing if it has no rows.
func (p *Printer) table(t *table) {
	if p.gap(); len(t.rows) == 0 {
		return
	}
	var headings []cell
	for _, heading := range nonEmpty(t.headings...) {
		headings = append(headings, cell{heading, Strong})
	}
	rows, widths := slices.Insert(t.rows, 0, headings), make([]int, len(headings))
	if p.recorded != nil {
		p.recorded.addTable(rows)
		p.started, p.gapDue = true, true
		return
	}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], lipgloss.Width(c.text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.paint(c.tone, c.text) + strings.Repeat(" ", widths[i]-lipgloss.Width(c.text)+2))
		}
		p.line(strings.TrimRight(line.String(), " "))
	}
	p.gap()
}

// when returns text, or "" if the condition does not hold.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// maybe writes a value, or "" for one that is unknown.
func maybe[T any](value *T, write func(T) string) string {
	if value == nil {
		return ""
	}
	return write(*value)
}

func yesNo(yes bool) string { return cmp.Or(when(yes, "yes"), "no") }

func nonEmpty(texts ...string) []string {
	return slice.Where(texts, func(text string) bool { return text != "" })
}

// join writes each item, with commas between.
func join[T any](items []T, write func(T) string) string {
	return strings.Join(slice.Map(items, write), ", ")
}
