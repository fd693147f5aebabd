package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slackwater-dev/slackwater/internal/admission"
	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Contents is what some files hold.
type Contents struct {
	cluster.Reading
	// Objects are defaulted and reduced, and stand in the order of the files.
	Objects []cluster.Object
}

// Files reads a cluster from files and folders. Objects that state no namespace get the one given.
func Files(ctx context.Context, paths []string, stdin io.Reader, namespace string) (*cluster.Snapshot, error) {
	contents, err := Manifests(ctx, paths, stdin, namespace)
	if err != nil {
		return nil, err
	}
	return cluster.New(contents.Reading, contents.Objects...), nil
}

// Manifests reads objects to apply, as Files does, and keeps their order.
func Manifests(_ context.Context, paths []string, stdin io.Reader, namespace string) (Contents, error) {
	var contents Contents
	for _, path := range paths {
		in := stdin
		if path != Stdin {
			file, err := os.Open(path)
			if err != nil {
				return Contents{}, err
			}
			defer file.Close()
			in = file
		}
		for decoder := yaml.NewYAMLOrJSONDecoder(in, 4096); ; {
			var raw json.RawMessage
			err := decoder.Decode(&raw)
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && len(raw) > 0 {
				err = contents.add(raw, namespace)
			}
			if err != nil {
				return Contents{}, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return contents, nil
}

func (c *Contents) add(raw json.RawMessage, namespace string) error {
	var head struct {
		Kind  string
		Items []json.RawMessage
	}
	if err := json.Unmarshal(raw, &head); err != nil {
		return err
	}
	for _, item := range head.Items {
		if err := c.add(item, namespace); err != nil {
			return err
		}
	}
	for _, k := range kinds {
		if k.Kind == head.Kind {
			o := k.new()
			if err := json.Unmarshal(raw, o); err != nil {
				return err
			}
			if k.scope == namespaced && o.GetNamespace() == "" {
				o.SetNamespace(namespace)
			}
			admission.Default(o)
			c.Objects = append(c.Objects, k.reduce(o))
		}
	}
	return nil
}
