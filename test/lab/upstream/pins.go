//go:build pins

// Package upstream is never compiled. Its imports keep the real versions of two staging modules in
// go.mod through `go mod tidy`, since k8s.io/kubernetes asks for them at v0.0.0, which does not exist.
package upstream

import (
	_ "k8s.io/cri-streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
