package scenario

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

// drawTimes spreads the start-ups so widely that no one guess is within 3 s of them all.
func (g *generator) drawTimes(a *app) {
	a.start = oneOf(g.dice, 1, 2, 2, 3, 4, 6, 9)
	if a.kind == statefulSet || a.kind == daemonSet {
		a.start = g.between(1, 4) // their pods start one after another
	}
	if g.chance(10) {
		a.preStop = 3
	}
}

// times scripts the stand-in kubelet. The grace period is short, since a quota counts a pod on a dead node until it is over.
func (g *generator) times(a *app) []fixture.PodOption {
	options := []fixture.PodOption{
		fixture.Annotation(standin.StartAnnotation, fmt.Sprint(a.start, "s")),
		fixture.Annotation(standin.StopAnnotation, fmt.Sprint(time.Duration(a.preStop)*time.Second+g.stop)),
		fixture.Grace(int64(a.preStop) + 2),
	}
	if a.probed {
		options = append(options, func(t *corev1.PodTemplateSpec) {
			port := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}}
			t.Spec.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: port, InitialDelaySeconds: int32(a.start)}
		})
	}
	if a.preStop > 0 {
		options = append(options, func(t *corev1.PodTemplateSpec) {
			sleep := &corev1.SleepAction{Seconds: int64(a.preStop)}
			t.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: sleep}}
		})
	}
	return options
}
