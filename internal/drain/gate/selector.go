package gate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metricsql"
	"github.com/prometheus/common/model"

	"github.com/slackwater-dev/slackwater/internal/slice"
)

// prometheusOnly declares the functions that Prometheus has and MetricsQL lacks. Only their arguments matter here.
const prometheusOnly = `WITH (
	histogram_count(v) = v, histogram_sum(v) = v, double_exponential_smoothing(v, sf, tf) = v,
	ts_of_min_over_time(v) = v, ts_of_max_over_time(v) = v, ts_of_first_over_time(v) = v, ts_of_last_over_time(v) = v
) `

// selector is one place where a query reads series.
type selector struct {
	matchers []metricsql.LabelFilter
	// window and offset are durations such as "5m", or empty.
	window, offset string
	// testsAbsence is true inside absent() and absent_over_time().
	testsAbsence bool
}

// selectorsOf reads PromQL, and VictoriaMetrics' additions to it.
func selectorsOf(query string) ([]selector, error) {
	tree, err := metricsql.Parse(prometheusOnly + query)
	if err != nil {
		return nil, err
	}
	var reads []*metricsql.MetricExpr
	around := map[metricsql.Expr]selector{}
	// A node is visited after those below it.
	metricsql.VisitAll(tree, func(node metricsql.Expr) {
		switch node := node.(type) {
		case *metricsql.MetricExpr:
			reads = append(reads, node)
		case *metricsql.RollupExpr:
			around[node.Expr] = selector{window: string(node.Window.AppendString(nil)), offset: string(node.Offset.AppendString(nil))}
		case *metricsql.FuncExpr:
			if node.Name == "absent" || node.Name == "absent_over_time" {
				metricsql.VisitAll(node, func(inner metricsql.Expr) { around[inner] = selector{testsAbsence: true} })
			}
		}
	})
	var selectors []selector
	for _, read := range reads {
		for _, matchers := range read.LabelFilterss {
			sel := around[read]
			sel.matchers = matchers
			selectors = append(selectors, sel)
		}
	}
	return selectors, nil
}

// metric is "" unless the selector names exactly one.
func (s selector) metric() string {
	return slice.First(s.matchers, namesMetric).Value
}

func namesMetric(m metricsql.LabelFilter) bool {
	return m.Label == model.MetricNameLabel && !m.IsRegexp && !m.IsNegative
}

// needs returns what must have series even when all is well, the widest first: the metric, and then the metric with each
// label that the selector requires. A job must have its value too, since a scrape sets that. Other values come and go.
func (s selector) needs() (needs []selector) {
	need := selector{window: s.window, offset: s.offset}
	for _, m := range s.matchers {
		if matchesEmpty(m) {
			continue
		}
		if m.Label != model.MetricNameLabel && m.Label != model.JobLabel {
			m = metricsql.LabelFilter{Label: m.Label, IsNegative: true}
		}
		need.matchers = append(slices.Clip(need.matchers), m)
		needs = append(needs, need)
	}
	return needs
}

// values returns the selector's metric with each of its equality matchers in turn.
func (s selector) values() (values []selector) {
	name := slices.IndexFunc(s.matchers, namesMetric)
	for i, m := range s.matchers {
		if name >= 0 && i != name && !m.IsRegexp && !m.IsNegative && m.Value != "" {
			values = append(values, selector{matchers: []metricsql.LabelFilter{s.matchers[name], m}, window: s.window, offset: s.offset})
		}
	}
	return values
}

// matchesEmpty reports whether a series that lacks the label passes.
func matchesEmpty(m metricsql.LabelFilter) bool {
	matches := m.Value == ""
	if m.IsRegexp {
		pattern, err := metricsql.CompileRegexpAnchored(m.Value) // The server reports a bad one.
		matches = err == nil && pattern.MatchString("")
	}
	return matches != m.IsNegative
}

// count is a query that returns a series if the selector sees any, as far back as it looks.
func (s selector) count() string {
	query := s.String()
	if s.window != "" {
		query += "[" + s.window + "]"
	}
	if s.offset != "" {
		query += " offset " + s.offset
	}
	if s.window != "" {
		query = "last_over_time(" + query + ")"
	}
	return "count(" + query + ")"
}

// String is PromQL. The library's own text is MetricsQL, which escapes names such as http.server.duration differently.
func (s selector) String() string {
	var name string
	var matchers []string
	for _, m := range s.matchers {
		if name == "" && namesMetric(m) && model.LegacyValidation.IsValidMetricName(m.Value) {
			name = m.Value
			continue
		}
		label := m.Label
		if !model.LegacyValidation.IsValidLabelName(label) {
			label = strconv.Quote(label)
		}
		m.Label = ""
		matchers = append(matchers, label+string(m.AppendString(nil)))
	}
	if name != "" && len(matchers) == 0 {
		return name
	}
	return name + "{" + strings.Join(matchers, ",") + "}"
}
