package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrNoTool marks a program that the machine neither has nor can install.
var ErrNoTool = errors.New("not installed")

// Tool is a program that some tests need beside the lab.
type Tool struct{ name, condaPackage string }

// The tools that tests use.
var (
	Helm       = Tool{"helm", "kubernetes-helm"}
	Prometheus = Tool{"prometheus", "prometheus"}
)

// Find returns the tool's path: in the folder that DirVariable names, in PATH, or else installed
// once from conda-forge.
func (t Tool) Find(ctx context.Context, progress io.Writer) (string, error) {
	for _, dir := range []string{os.Getenv(DirVariable), ""} { // a bare name is looked up in PATH
		if path, err := exec.LookPath(filepath.Join(dir, t.name)); err == nil {
			return filepath.Abs(path)
		}
	}
	bin, err := once(ctx, "conda-"+t.name, []string{t.name}, func(dir string) error {
		return condaInstall(ctx, progress, t.name, dir, t.condaPackage)
	})
	if err != nil {
		return "", fmt.Errorf("%s is %w in $%s or $PATH: %w", t.name, ErrNoTool, DirVariable, err)
	}
	return filepath.Join(bin, t.name), nil
}
