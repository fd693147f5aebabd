package binaries

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestBadVariablesAreNamed(t *testing.T) {
	for _, c := range []struct{ dir, version, want string }{
		{t.TempDir(), "", "has no etcd"},
		{"", "../latest", "give a release such as"},
	} {
		t.Setenv(DirVariable, c.dir)
		t.Setenv(VersionVariable, c.version)
		if _, err := Find(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCacheIsFilledOnce(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var fills atomic.Int32
	fill := func(dir string) error {
		err := os.MkdirAll(filepath.Join(dir, "bin"), 0o700)
		for _, name := range programs() {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "bin", name), nil, 0o600))
		}
		if fills.Add(1) == 1 {
			return errors.New("interrupted")
		}
		return err
	}
	if _, err := once(t.Context(), "entry", programs(), fill); err == nil {
		t.Fatal("a failed fill passed")
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if _, err := once(t.Context(), "entry", programs(), fill); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if n := fills.Load(); n != 2 {
		t.Errorf("filled %d times, want once more after the failure", n)
	}
}

func TestToolComesFromTheFolderOrIsReportedMissing(t *testing.T) {
	dir := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv(DirVariable, dir)
	if _, err := Helm.Find(t.Context(), io.Discard); !errors.Is(err, ErrNoTool) {
		t.Errorf("got %v, want ErrNoTool", err)
	}
	want := filepath.Join(dir, "helm")
	if err := os.WriteFile(want, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := Helm.Find(t.Context(), io.Discard); got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
