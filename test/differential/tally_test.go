package differential

import (
	"fmt"
	"math"
	"slices"
)

type tally []comparison

func (all tally) where(keep func(comparison) bool) tally {
	return slices.DeleteFunc(slices.Clone(all), func(c comparison) bool { return !keep(c) })
}

// share is so many cases among so many.
type share struct{ hits, cases int }

func (s share) String() string { return fmt.Sprintf("%d of %d", s.hits, s.cases) }

func (s *share) count(hit bool) {
	if s.cases++; hit {
		s.hits++
	}
}

func (all tally) share(counts func(comparison) bool) share {
	return share{len(all.where(counts)), len(all)}
}

// held counts the claims of one sort that hold, and describes the others.
func (all tally) held(claims func(comparison) []claim) (s share, misses []string) {
	for _, c := range all {
		for _, one := range claims(c) {
			if s.cases++; !one.holds {
				misses = append(misses, one.text)
			}
		}
	}
	return share{s.cases - len(misses), s.cases}, misses
}

// chance is how likely so few hits or fewer are, if each case hits with this probability.
func (s share) chance(p float64) (sum float64) {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	for hits := range s.hits + 1 {
		misses := s.cases - hits
		logWays := logFactorial(s.cases) - logFactorial(hits) - logFactorial(misses)
		sum += math.Exp(logWays + float64(hits)*math.Log(p) + float64(misses)*math.Log(1-p))
	}
	return sum
}

const (
	// fullSweep is the number of seeds from which bad luck is no excuse.
	fullSweep = 200
	// badLuck is the chance up to which a smaller run's shortfall is not put down to luck: one in twenty, with room for rounding.
	badLuck = 0.05 + 1e-9
)

type target struct {
	what string
	share
	atLeast float64
}

// missed puts a small shortfall down to luck, except in a full sweep.
func (t target) missed(full bool) bool {
	return float64(t.hits)/float64(t.cases) < t.atLeast && (full || t.chance(t.atLeast) <= badLuck)
}

func (t target) complaint() string {
	return fmt.Sprintf("%s %s, which is under %.0f%%", t.share, t.what, 100*t.atLeast)
}

// missed describes the targets that these seeds miss.
func (all tally) missed(targets ...target) (complaints []string) {
	for _, t := range targets {
		if t.missed(len(all) >= fullSweep) {
			complaints = append(complaints, t.complaint())
		}
	}
	return complaints
}

// checkMix makes sure that a full sweep is not an easy one. A few seeds may be chosen for what they are.
func (all tally) checkMix() []string {
	if len(all) < fullSweep {
		return nil
	}
	return all.missed(
		target{"clusters have under 10% of their CPU free", all.share(comparison.tight), 0.5},
		target{"seeds end harmful or blocked", all.share(comparison.bad), 1.0 / 3},
		target{"seeds end safe or disruptive", all.share(comparison.mild), 0.2},
	)
}

func (all tally) checkVerdicts() []string {
	return all.missed(
		target{"verdicts are right", all.share(comparison.right), 0.95},
		target{"plans are certain", all.share(comparison.certain), 0.8},
		target{"plans for roomy clusters are certain", all.where(comparison.roomy).share(comparison.certain), 0.8},
		target{"plans for tight clusters are certain", all.where(comparison.tight).share(comparison.certain), 0.4},
	)
}

func (all tally) checkTimes() []string {
	durations, _ := all.held(comparison.duration)
	downtimes, _ := all.held(comparison.downtimes)
	outages, _ := all.held(comparison.outages)
	return all.missed(
		target{"durations are within 25% or 3 s", durations, 0.9},
		target{"downtimes are within 25% or 3 s", downtimes, 0.9},
		target{"outages that end are within 25% or 3 s", outages, 0.9},
	)
}

var claimSorts = []func(comparison) []claim{
	comparison.duration, comparison.downtimes, comparison.outages, comparison.timedDowntimes, comparison.states, comparison.recoveries,
}

// String writes the two tables of docs/trust.md.
func (all tally) String() string {
	verdicts := "| Seeds | Count | Ended harmful or blocked | Verdict right | Certain | Certain and wrong | Worse than planned |\n" +
		"|---|---|---|---|---|---|---|\n"
	times := "| Seeds | Duration close | Downtime close | Outage close | Hardest count | `state` right | `recovers` right |\n|---|---|---|---|---|---|---|\n"
	for _, row := range []struct {
		name string
		some tally
	}{
		{"All", all},
		{"Roomy", all.where(comparison.roomy)},
		{"Tight", all.where(comparison.tight)},
		{"Drain", all.where(does("drain"))},
		{"Drain, rolling", all.where(does("--uncordon"))},
		{"Drain with a deadline", all.where(does("--deadline"))},
		{"Loss", all.where(does("loss"))},
		{"Loss with the Nodes deleted", all.where(comparison.nodesDeleted)},
		{"Apply", all.where(does("apply"))},
		{"With 30 nodes", all.where(func(c comparison) bool { return c.Nodes >= 30 })},
		{"With attach limits", all.where(func(c comparison) bool { return c.AttachLimits })},
		{"With Pod Security", all.where(func(c comparison) bool { return c.PodSecurity })},
		{"With a webhook that fails closed", all.where(func(c comparison) bool { return c.FailsClosed })},
	} {
		count := func(counts func(comparison) bool) int { return len(row.some.where(counts)) }
		verdicts += fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d |\n", row.name, len(row.some),
			count(comparison.bad), count(comparison.right), count(comparison.certain),
			count(func(c comparison) bool { return c.certain() && !c.right() }),
			count(comparison.worse))
		times += "| " + row.name
		for _, claims := range claimSorts {
			held, _ := row.some.held(claims)
			times += " | " + held.String()
		}
		times += " |\n"
	}
	return verdicts + "\n" + times
}
