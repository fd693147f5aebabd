package controller

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/headroom"
)

func headroomGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"headroom"}, labels...), nil)
}

var (
	headroomDesired  = headroomGauge("slackwater_headroom_desired_pods", "Placeholders that there should be.")
	headroomReserved = headroomGauge("slackwater_headroom_reserved_pods", "Placeholders that have a node.")
	headroomUsable   = headroomGauge("slackwater_headroom_usable_pods", "More pods of the workload that can start now, up to the desired number.")
	headroomWarm     = headroomGauge("slackwater_headroom_warm_pods", "Placeholders on nodes that have the workload's images.")
	headroomReady    = headroomGauge("slackwater_headroom_ready", "1 if all the desired room is reserved and usable, else 0.", "reason")
	headroomPending  = headroomGauge("slackwater_headroom_pending_since_timestamp_seconds", "When the oldest placeholder without a node was created.")
	headroomCPU      = headroomGauge("slackwater_headroom_held_cpu_cores", "CPU that the placeholders hold.")
	headroomMemory   = headroomGauge("slackwater_headroom_held_memory_bytes", "Memory that the placeholders hold.")
	headroomHourly   = headroomGauge("slackwater_headroom_cost_per_hour", "What the held room costs an hour, where nodes or requests are billed.", "billing")
	headroomMonthly  = headroomGauge("slackwater_headroom_cost_per_month", "What the held room would cost in 730 hours, where nodes or requests are billed.", "billing")
)

// headroomMetrics serves the reports of the last pass, so a deleted Headroom leaves no series behind.
type headroomMetrics struct {
	reports atomic.Pointer[[]headroom.Report]
	passes  prometheus.Histogram
}

func newHeadroomMetrics() *headroomMetrics {
	m := &headroomMetrics{passes: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "slackwater_headroom_pass_duration_seconds", Help: "Time taken to reconcile all Headrooms once.",
		Buckets: prometheus.ExponentialBuckets(0.01, 4, 6),
	})}
	m.publish(nil)
	return m
}

func (m *headroomMetrics) publish(reports []headroom.Report) { m.reports.Store(&reports) }

// Describe says nothing, which lets the series come and go.
func (m *headroomMetrics) Describe(chan<- *prometheus.Desc) {}

func (m *headroomMetrics) Collect(out chan<- prometheus.Metric) {
	m.passes.Collect(out)
	for _, r := range *m.reports.Load() {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{r.Name}, labels...)...)
		}
		gauge(headroomDesired, float64(r.Status.Desired))
		gauge(headroomReserved, float64(r.Status.Reserved))
		gauge(headroomUsable, float64(r.Status.Usable))
		gauge(headroomCPU, float64(r.Held[corev1.ResourceCPU])/1000)
		gauge(headroomMemory, float64(r.Held[corev1.ResourceMemory]))
		var ready float64
		if meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.HeadroomReady) {
			ready = 1
		}
		gauge(headroomReady, ready, meta.FindStatusCondition(r.Status.Conditions, v1alpha1.HeadroomReady).Reason)
		if r.Status.Warm != nil {
			gauge(headroomWarm, float64(*r.Status.Warm))
		}
		if !r.PendingSince.IsZero() {
			gauge(headroomPending, float64(r.PendingSince.Unix()))
		}
		for billing, hourly := range map[string]*float64{"node": r.Cost.ByNode, "request": r.Cost.ByRequest} {
			if hourly != nil {
				gauge(headroomHourly, *hourly, billing)
				gauge(headroomMonthly, *hourly*headroom.HoursPerMonth, billing)
			}
		}
	}
}
