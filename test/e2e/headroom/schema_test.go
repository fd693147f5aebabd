package headroom_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/headroom"
	"github.com/slackwater-dev/slackwater/test/e2e/headroom/headroomtest"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// testSchema also checks that a Headroom in a file is refused wherever the API server would refuse it.
func testSchema(t *testing.T, rig *headroomtest.Rig) {
	const web = "workload: {kind: Deployment, namespace: shop, name: web}, "
	const window = `windows: [{schedule: "30 8 * * 1-5", timeZone: Asia/Tokyo, duration: 2h, pods: 20}]`
	headrooms := rig.Dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource("headrooms"))
	create := func(spec string, opts metav1.CreateOptions) (text []byte, err error) {
		text = []byte("{apiVersion: slackwater.dev/v1alpha1, kind: Headroom, metadata: {name: schema}, spec: {" + spec + "}}")
		var object unstructured.Unstructured
		labtest.Must(t, yaml.Unmarshal(text, &object))
		_, err = headrooms.Create(t.Context(), &object, opts)
		return text, err
	}
	for spec, refusal := range map[string]string{
		web + "pods: 5, maxPods: 50, mode: Steady, " + window: "",
		web + window:                     "",
		web + "percent: 20, maxPods: 50": "",
		web + "surviveLossOf: a.example/rack, maxPods: 9": "",
		web + "pods: 5, mode: Once, duration: 1.5h":       "",
		"pod: {requests: {cpu: 1, memory: 1Gi}}, pods: 0": "",

		"pods: 1": "either workload or pod",
		web + "pod: {requests: {cpu: 1}}, pods: 1":          "either workload or pod",
		web + "maxPods: 1":                                  "give an amount",
		web + "pods: 1, percent: 1, maxPods: 1":             "only one of",
		web + "percent: 20":                                 "need maxPods",
		web + "surviveLossOf: zone":                         "need maxPods",
		web + "pods: -1":                                    "spec.pods",
		web + "pods: 10001":                                 "spec.pods",
		web + "pods: 1, mode: once":                         "spec.mode",
		web + "pods: 1, mode: Once":                         "needs a duration",
		web + "pods: 1, duration: 1h":                       "no other mode takes one",
		web + "pods: 1, mode: Once, duration: 2d":           "spec.duration",
		web + "mode: Once, duration: 1h, " + window:         "need mode Steady",
		"pod: {requests: {}}, pods: 1":                      "spec.pod.requests",
		"pod: {requests: {cpu: '1e1.5'}}, pods: 1":          "must be a quantity",
		"pod: {requests: {cpu: -1}}, pods: 1":               "must be a quantity",
		"pod: {requests: {cpu: 1}}, percent: 1, maxPods: 1": "need a workload",
		// Karpenter counts a placeholder DaemonSet as overhead on every node, and such a workload needs no spare one.
		"workload: {kind: DaemonSet, namespace: shop, name: web}, pods: 1": "spec.workload.kind",
	} {
		text, err := create(spec, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: the API server says %v, want %q", spec, err, refusal)
		}
		var h v1alpha1.Headroom
		if invalid := yaml.Unmarshal(text, &h) != nil || headroom.Validate(&h) != nil; invalid != (refusal != "") {
			t.Errorf("%s: invalid in a file is %t", spec, invalid)
		}
	}

	_, err := create(web+"pods: 5, mode: Once, duration: 1h", metav1.CreateOptions{})
	labtest.Must(t, err)
	for patch, refusal := range map[string]string{`{"pods":6}`: "amount cannot change", `{"mode":"Steady","duration":null}`: "mode cannot change"} {
		_, err := headrooms.Patch(t.Context(), "schema", types.MergePatchType, []byte(`{"spec":`+patch+`}`), metav1.PatchOptions{})
		if err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: the API server says %v, want %q", patch, err, refusal)
		}
	}
}
