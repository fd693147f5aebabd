package differential

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/test/differential/scenario"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// quickSeeds have each action and each style of drain, on roomy and tight clusters.
const quickSeeds = "11001,11003,11004,11010,11012,11014,11017"

var (
	seedsFlag = flag.String("seeds", "", "sweep these seeds, such as 1-200 or 7,31, and judge the times too")
	labsFlag  = flag.Int("labs", 2, "how many labs share the seeds")
	keepFlag  = flag.String("keep", "", "keep each seed in a folder under this one, and run no seed that is there already")
	twiceFlag = flag.Int("twice", 0, "run so many of the seeds a second time, to see how well the lab agrees with itself")
	replay    = flag.Bool("replay", false, "start no lab, but plan the seeds under -keep again; all of them without -seeds")
)

func TestPlansMatchWhatHappens(t *testing.T) {
	t.Parallel()
	root := cmp.Or(*keepFlag, t.TempDir())
	folder := func(seed uint64) string { return filepath.Join(root, fmt.Sprint(seed)) }
	again := func(seed uint64) string { return filepath.Join(root, "again", fmt.Sprint(seed)) }
	seeds := chosenSeeds(t, root, quickSeeds)
	twice := seeds[:min(*twiceFlag, len(seeds))]
	if !*replay {
		if testing.Short() {
			t.Skip("needs a lab, which -short leaves out")
		}
		recordMissing(t, seeds, folder)
		recordMissing(t, twice, again)
	}

	all := make(tally, len(seeds))
	inParallel(t, "planner", runtime.GOMAXPROCS(0), seeds, func(*testing.T) func(*testing.T, uint64) {
		return func(t *testing.T, seed uint64) { all[slices.Index(seeds, seed)] = compare(t, folder(seed)) }
	})
	all = all.where(func(c comparison) bool { return c.seed != "" }) // the others have failed the test
	t.Run("verdicts", all.judgeVerdicts)
	// A busy machine stretches the times, so the default run does not judge them.
	if *seedsFlag != "" || *replay {
		t.Run("times", all.judgeTimes)
	}
	if len(twice) > 0 && len(all) == len(seeds) {
		t.Run("beside a second run", func(t *testing.T) { all[:len(twice)].judgeBeside(t, slice.Map(twice, again)) })
	}
	t.Logf("\n%s", all)
}

func recordMissing(t *testing.T, seeds []uint64, folder func(uint64) string) {
	labtest.Binary(t) // so that no seed's time includes the build
	for _, deadKubelets := range []bool{false, true} {
		missing := slices.DeleteFunc(slices.Clone(seeds), func(seed uint64) bool {
			return exists(filepath.Join(folder(seed), recordingFile)) || scenario.Generate(seed).StopsKubelets() != deadKubelets
		})
		inParallel(t, "lab", *labsFlag, missing, func(t *testing.T) func(*testing.T, uint64) {
			b := startBench(t, deadKubelets)
			return func(t *testing.T, seed uint64) { b.record(t, scenario.Generate(seed), folder(seed)) }
		})
	}
}

func (all tally) judgeVerdicts(t *testing.T) {
	for _, c := range all {
		switch {
		case c.right():
		case c.certain():
			t.Errorf("seed %s: a certain plan is wrong: %s", c.seed, c)
		default:
			t.Logf("seed %s: an uncertain plan is wrong: %s", c.seed, c)
		}
	}
	for _, c := range all.where(comparison.changed) {
		t.Logf("seed %s differs from its kept plan, which was %s: it is now %s, and the cluster ended %s",
			c.seed, c.kept, c.plan, c.Observed.Verdict)
	}
	for _, complaint := range slices.Concat(all.checkMix(), all.checkVerdicts()) {
		t.Error(complaint)
	}
}

func (all tally) judgeTimes(t *testing.T) {
	for _, claims := range []func(comparison) []claim{comparison.duration, comparison.downtimes, comparison.states, comparison.recoveries} {
		if _, misses := all.held(claims); len(misses) > 0 {
			t.Log("\n" + strings.Join(misses, "\n"))
		}
	}
	for _, complaint := range all.checkTimes() {
		t.Error(complaint)
	}
}

// inParallel deals the seeds to some workers, whatever -parallel says. start prepares one, and returns what it does with a seed.
func inParallel(t *testing.T, name string, workers int, seeds []uint64, start func(*testing.T) func(*testing.T, uint64)) {
	queue := make(chan uint64, len(seeds))
	for _, seed := range seeds {
		queue <- seed
	}
	close(queue)
	var group sync.WaitGroup
	for i := range min(workers, len(seeds)) {
		group.Go(func() {
			t.Run(fmt.Sprint(name, " ", i+1), func(t *testing.T) {
				work := start(t)
				for seed := range queue {
					t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { work(t, seed) })
				}
			})
		})
	}
	group.Wait()
}

func chosenSeeds(t *testing.T, root, quick string) (seeds []uint64) {
	spans := strings.Split(cmp.Or(*seedsFlag, quick), ",")
	if *replay && *seedsFlag == "" {
		if spans, _ = filepath.Glob(filepath.Join(root, "*", recordingFile)); len(spans) == 0 {
			t.Fatal("-replay needs -keep to name a folder with seeds")
		}
		for i, file := range spans {
			spans[i] = filepath.Base(filepath.Dir(file))
		}
	}
	for _, span := range spans {
		ends := strings.SplitN(span, "-", 2)
		first, err1 := strconv.ParseUint(ends[0], 10, 24)
		last, err2 := strconv.ParseUint(ends[len(ends)-1], 10, 24)
		if err1 != nil || err2 != nil || last < first {
			t.Fatalf("%q names no seeds: give a number, or a range such as 1-200", span)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds)
}
