// Package compat_test fails when something that users' scripts may rely on disappears.
package compat_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/internal/cli"
)

const record = "promises.txt"

var update = flag.Bool("update", false, "add what is new to "+record+"; nothing is ever removed from it")

func TestPromisesAreKept(t *testing.T) {
	offered := surface{sets.New[string]()}
	offered.addCommand(cli.NewRoot("slackwater"))
	offered.addResults(t)
	offered.addCustomResources(t)
	offered.addSchema("value ", decode(t, read(t, "../../charts/slackwater/values.schema.json")))
	offered.addMetrics(t)

	promised := sets.New(strings.Split(strings.TrimSpace(string(read(t, record))), "\n")...)
	for _, gone := range sets.List(promised.Difference(offered.Set)) {
		t.Errorf("%s is gone: put it back or, if it was never released, delete its line in %s", gone, record)
	}
	if *update {
		must(t, os.WriteFile(record, []byte(strings.Join(sets.List(promised.Union(offered.Set)), "\n")+"\n"), 0o644))
	}
}

// surface has a line for each thing that can be relied on.
type surface struct{ sets.Set[string] }

func (s surface) addCommand(cmd *cobra.Command) {
	s.Insert(cmd.CommandPath())
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		s.Insert(cmd.CommandPath() + " --" + f.Name)
		if f.Shorthand != "" {
			s.Insert(cmd.CommandPath() + " --" + f.Name + " -" + f.Shorthand)
		}
	})
	for _, child := range cmd.Commands() {
		s.addCommand(child)
	}
}

// addResults reads the schemas, which test/docs holds to the code.
func (s surface) addResults(t *testing.T) {
	for _, path := range glob(t, "../../docs/schemas/*.json") {
		schema := decode(t, read(t, path))
		for _, code := range schema.Properties["findings"].Items.Properties["code"].Enum {
			s.Insert("finding " + code.(string))
		}
		s.addSchema("json "+schema.Title, schema)
	}
}

func (s surface) addCustomResources(t *testing.T) {
	for _, path := range glob(t, "../../charts/slackwater/crds/*.yaml") {
		var crd struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Schema struct{ OpenAPIV3Schema json.RawMessage }
				}
			}
		}
		text, err := yaml.YAMLToJSON(read(t, path))
		must(t, err)
		must(t, json.Unmarshal(text, &crd))
		for _, version := range crd.Spec.Versions {
			s.addSchema("resource "+version.Name+" "+crd.Spec.Names.Kind, decode(t, version.Schema.OpenAPIV3Schema))
		}
	}
}

// addSchema adds each field, with its types and its choices.
func (s surface) addSchema(path string, schema *jsonschema.Schema) {
	s.Insert(strings.TrimSpace(path + " " + strings.Join(append(schema.Types, schema.Type), " ")))
	// Finding codes have one line each, and affinity is Kubernetes' own.
	if slices.ContainsFunc([]string{".code", ".codes[]", ".affinity"}, func(end string) bool { return strings.HasSuffix(path, end) }) {
		return
	}
	for _, choice := range schema.Enum {
		s.Insert(fmt.Sprint(path, " = ", choice))
	}
	if schema.Items != nil {
		s.addSchema(path+"[]", schema.Items)
	}
	for name, property := range schema.Properties {
		s.addSchema(path+"."+name, property)
	}
}

// addMetrics reads the source, because a process serves some metrics only after an incident.
func (s surface) addMetrics(t *testing.T) {
	name := regexp.MustCompile(`"(slackwater_\w+)",`)
	must(t, filepath.WalkDir("../../internal", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range name.FindAllSubmatch(read(t, path), -1) {
				s.Insert("metric " + string(match[1]))
			}
		}
		return err
	}))
}

func decode(t *testing.T, text []byte) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	must(t, json.Unmarshal(text, &schema))
	return &schema
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	return paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
