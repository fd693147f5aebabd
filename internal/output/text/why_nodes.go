package text

import (
	"fmt"
	"strconv"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

var fateTones = map[result.NodeFate]Tone{result.NodeRemovable: Good, result.NodeReplaceable: Unsure, result.NodeHeld: Risky, result.NodeUnmanaged: Faint}

// WhyNode writes all that is known of one node.
func WhyNode(p *Printer, why *result.Why) {
	down, others := why.NodesDown()
	p.Findings(down)
	whyNode(p, why.Nodes[0])
	p.Findings(others)
}

// WhyNodes writes a row for each node, the blockers of those that are held, and the total.
func WhyNodes(p *Printer, why *result.Why) {
	const mostHeld = 10
	down, others := why.NodesDown()
	p.Findings(down)
	managed := slice.Where(why.Nodes, func(n result.WhyNode) bool { return n.Fate != result.NodeUnmanaged })
	if len(managed) == 0 {
		p.Linef(Strong, "No autoscaler is known to own a node of this cluster.")
		if len(others) == 0 {
			p.Linef(Plain, "If the cluster autoscaler runs here, describe its groups with --node-group SELECTOR:MAX.")
		}
		p.Findings(others)
		return
	}
	t := newTable("NODE", "GROUP", "CPU", "FATE", "WHY")
	for _, n := range why.Nodes {
		t.add(n.Node, n.Group, cores(n.CPUMilli), cell{string(n.Fate) + when(len(n.Doubts) > 0, "?"), fateTones[n.Fate]}, n.Reason)
	}
	p.table(t)
	shown := managed
	if !p.Wide {
		shown = slice.Where(managed, func(n result.WhyNode) bool { return n.Fate == result.NodeHeld })
		shown = shown[:min(len(shown), mostHeld)]
	}
	for _, n := range shown {
		whyNode(p, n)
	}
	if p.gap(); len(shown) < len(managed) {
		doubted := slice.Count(managed, func(n result.WhyNode) bool { return len(n.Doubts) > 0 }) > 0
		p.Linef(Faint, "%sFor the details of any node, ask 'why node/NAME' or add -o wide.",
			when(doubted, "A ? means that the autoscaler may decide otherwise. "))
	}
	p.Findings(others)
	nodeTotal(p, why.Total)
}

func whyNode(p *Printer, n result.WhyNode) {
	probably := when(len(n.Doubts) > 0, "probably ")
	says := map[result.NodeFate]string{
		result.NodeLeaving:     "is leaving: " + n.Reason,
		result.NodeRemovable:   "can " + probably + "go: " + n.Reason,
		result.NodeReplaceable: "can " + probably + "be replaced: " + n.Reason,
		result.NodeHeld:        "is " + probably + "held, so " + n.Autoscaler + " does not remove it",
		result.NodeNeeded:      "is " + probably + "needed, so " + n.Autoscaler + " does not remove it",
		result.NodeUnmanaged:   "stays: " + n.Reason,
	}
	p.gap()
	p.Linef(Strong, "Node %s%s %s.", n.Node, when(n.Group != "", " of group "+n.Group), says[n.Fate])
	doubts(p, n.Doubts)
	p.list(n.Blockers)
}

func nodeTotal(p *Printer, total *result.NodeTotal) {
	t := newTable("HELD BY", "NODES", "CPU")
	for _, h := range total.Holders {
		t.add(h.Reason, h.Held.Nodes, cores(h.Held.CPUMilli))
	}
	p.table(t)
	sentence := func(c result.NodeCount, one, many string) string {
		return when(c.Nodes > 0, fmt.Sprintf("%s with %s CPU %s.", english.Count(c.Nodes, "node"), cores(c.CPUMilli), english.Agree(c.Nodes, one, many)))
	}
	for _, line := range nonEmpty(
		sentence(total.Removable, "can go", "can go"),
		sentence(total.Replaceable, "can probably be replaced", "can probably be replaced"),
		sentence(total.Needed, "is needed for its pods", "are needed for their pods"),
	) {
		p.Linef(Plain, "%s", line)
	}
	if total.Held.Nodes == 0 {
		p.Linef(Strong, "No PodDisruptionBudget, annotation or other setting blocks a scale-down.")
		return
	}
	p.Linef(Strong, "%s%s", sentence(total.Held, "is held", "are held"), when(total.Freed.Nodes > 0 && total.Freed != total.Held,
		" Even if you cleared all blockers, only "+sentence(total.Freed, "could go", "could go together")))
}

// cores writes CPU to one decimal, since allocatable CPU is seldom whole.
func cores(milli int64) string { return strconv.FormatFloat(float64((milli+50)/100)/10, 'f', -1, 64) }
