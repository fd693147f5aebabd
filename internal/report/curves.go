package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/result"
)

// Curve draws one workload's splits: the survivors' load as lines, above the nodes that each takes.
type Curve struct {
	result.Split
	Columns           []Column
	PodLost, NodeLost string
}

// Column is one split. Positions are in the chart's own units, as sizing.html lays it out.
type Column struct {
	result.Option
	Left, X, Width float64
	// Load is the height of the point for losing one pod.
	Load float64
}

// The chart's plot area, and the load at its top, where an outage is drawn too.
const (
	plotLeft, plotRight, plotTop, plotBottom = 54, 396, 10, 110
	topLoad                                  = 200
)

// Curves returns those of the largest workloads, with the ones that should change first.
func (r *Report) Curves() (curves []Curve) {
	const shown = 6
	splits := slices.DeleteFunc(slices.Clone(r.Splits), func(s result.Split) bool { return len(s.Options) < 2 })
	weight := func(s result.Split) int64 { return s.Current().Pod.CPUMilli * int64(s.Current().Replicas) }
	slices.SortStableFunc(splits, func(a, b result.Split) int { return cmp.Compare(weight(b), weight(a)) })
	changing := slices.DeleteFunc(slices.Clone(splits), stays)
	splits = slices.Concat(changing, slices.DeleteFunc(splits, func(s result.Split) bool { return !stays(s) }))
	for _, split := range splits[:min(shown, len(splits))] {
		curves = append(curves, curveOf(split))
	}
	return curves
}

// Changes returns the splits that are not as they should be.
func (r *Report) Changes() []result.Split {
	return slices.DeleteFunc(slices.Clone(r.Splits), stays)
}

func stays(s result.Split) bool { return s.Recommended().Current }

func curveOf(split result.Split) Curve {
	height := func(load *float64) float64 {
		return plotBottom - (plotBottom-plotTop)*min(topLoad, ptr.Deref(load, topLoad))/topLoad
	}
	curve := Curve{Split: split}
	width := float64(plotRight-plotLeft) / float64(len(split.Options))
	var podLost, nodeLost strings.Builder
	for i, o := range split.Options {
		left := plotLeft + float64(i)*width
		column := Column{Option: o, Left: left, X: left + width/2, Width: width, Load: height(o.SurvivorLoadPercent)}
		curve.Columns = append(curve.Columns, column)
		fmt.Fprintf(&podLost, "%.1f,%.1f ", column.X, column.Load)
		if o.SpreadOver != nil {
			fmt.Fprintf(&nodeLost, "%.1f,%.1f ", column.X, height(o.NodeLossLoadPercent))
		}
	}
	curve.PodLost, curve.NodeLost = podLost.String(), nodeLost.String()
	return curve
}
