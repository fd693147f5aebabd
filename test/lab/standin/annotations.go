package standin

import (
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// NodeLabel hands a Node to the stand-in kubelet.
	NodeLabel = "lab.slackwater.dev/kubelet"
	// NodeLabelValue is the value that NodeLabel must have.
	NodeLabelValue = "stand-in"
)

// Annotations that script an object. Times are Go durations or Never, and may be changed at any moment.
const (
	// StartAnnotation is the time a pod runs before it is Ready (default 0).
	StartAnnotation = "lab.slackwater.dev/start"
	// StopAnnotation is the time a pod takes to exit after SIGTERM (default 0), cut off by its grace period.
	StopAnnotation = "lab.slackwater.dev/stop"
	// RunAnnotation is the time after which a pod exits by itself (default Never).
	RunAnnotation = "lab.slackwater.dev/run"
	// ExitAnnotation is the code with which it then exits (default 0).
	ExitAnnotation = "lab.slackwater.dev/exit"
	// DetachAnnotation is the time a PersistentVolume takes to detach (default 0).
	DetachAnnotation = "lab.slackwater.dev/detach"

	// Never is a time that does not come.
	Never = "never"
)

const forever = 100 * 365 * 24 * time.Hour

// script is what a pod's annotations say.
type script struct {
	start, stop, run time.Duration
	exit             int32
}

func scriptOf(pod metav1.Object) (s script, err error) {
	if s.start, err = duration(pod, StartAnnotation, 0); err != nil {
		return script{}, err
	}
	if s.stop, err = duration(pod, StopAnnotation, 0); err != nil {
		return script{}, err
	}
	if s.run, err = duration(pod, RunAnnotation, forever); err != nil {
		return script{}, err
	}
	if text, ok := pod.GetAnnotations()[ExitAnnotation]; ok {
		code, err := strconv.ParseUint(text, 10, 8)
		if err != nil {
			return script{}, fmt.Errorf("annotation %s is %q: give a number from 0 to 255", ExitAnnotation, text)
		}
		s.exit = int32(code)
	}
	return s, nil
}

func duration(object metav1.Object, annotation string, unset time.Duration) (time.Duration, error) {
	text, ok := object.GetAnnotations()[annotation]
	if !ok {
		return unset, nil
	}
	if text == Never {
		return forever, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("annotation %s is %q: give a time such as 5s, or %s", annotation, text, Never)
	}
	return d, nil
}
