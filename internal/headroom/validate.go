package headroom

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Validate repeats the rules of the CRD, for a Headroom that was read from a file.
func Validate(h *v1alpha1.Headroom) error {
	spec := &h.Spec
	derived, once := spec.Percent != nil || spec.SurviveLossOf != "", spec.Mode == v1alpha1.Once
	amounts := slice.Count([]bool{spec.Pods != nil, spec.Percent != nil, spec.SurviveLossOf != ""}, func(given bool) bool { return given })
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{len(h.Name) > validation.LabelValueMaxLength, "the name becomes a label value, so it may have 63 characters at most"},
		{(spec.Workload == nil) == (spec.Pod == nil), "give either workload or pod"},
		{spec.Pod != nil && len(spec.Pod.Requests) == 0, "give pod.requests"},
		{amounts > 1, "give only one of pods, percent and surviveLossOf"},
		{amounts == 0 && len(spec.Windows) == 0, "give an amount: pods, percent, surviveLossOf or windows"},
		{derived && spec.Workload == nil, "percent and surviveLossOf need a workload"},
		{derived && spec.MaxPods == nil, "percent and surviveLossOf need maxPods, since whoever edits the workload spends the money"},
		{!once && spec.Mode != v1alpha1.Steady && spec.Mode != "", "mode must be Steady or Once"},
		{once != (spec.Duration != nil), "mode Once needs a duration, and no other mode takes one"},
		{once && (spec.Windows != nil || spec.SurviveLossOf != ""), "windows and surviveLossOf need mode Steady"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	if w := spec.Workload; w != nil && w.Kind == "DaemonSet" {
		return errors.New("workload.kind cannot be DaemonSet, because its pods run on every node and need no spare room")
	}
	for _, name := range slices.Sorted(maps.Keys(ptr.Deref(spec.Pod, v1alpha1.PodShape{}).Requests)) {
		if request := spec.Pod.Requests[name]; request.Sign() < 0 {
			return fmt.Errorf("pod.requests has %s %s, and must have 0 or more", &request, name)
		}
	}
	numbers := []*int32{spec.Pods, spec.Percent, spec.MaxPods}
	for i := range spec.Windows {
		numbers = append(numbers, &spec.Windows[i].Pods)
	}
	for _, n := range numbers {
		if n != nil && (*n < 0 || *n > v1alpha1.MaxHeadroomPods) {
			return fmt.Errorf("an amount is %d, and must be from 0 to %d", *n, v1alpha1.MaxHeadroomPods)
		}
	}
	return nil
}
