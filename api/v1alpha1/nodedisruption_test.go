package v1alpha1_test

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
)

func TestTheFirstReleasesNodeDisruptionIsReadWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/nodedisruption.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var record v1alpha1.NodeDisruption
	if err := yaml.UnmarshalStrict(stored, &record); err != nil {
		t.Fatal(err)
	}
	var fields map[string]any
	if err := yaml.Unmarshal(stored, &fields); err != nil {
		t.Fatal(err)
	}
	want, _ := yaml.Marshal(fields)
	if got, err := yaml.Marshal(record); err != nil || string(got) != string(want) {
		t.Errorf("it is written back as\n%s\nnot as\n%s\n%v", got, want, err)
	}
}
