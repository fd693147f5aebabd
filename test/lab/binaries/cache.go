package binaries

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// locked calls do with the path of an entry in the user's cache, while no other process does.
func locked(ctx context.Context, entry string, do func(dir string) error) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "slackwater", "lab", entry)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another process to fill %s: %w", dir, err)
	}
	defer lock.Close()
	return do(dir)
}

// once returns the bin folder of a cache entry, calling fill unless an earlier call left the named programs there.
func once(ctx context.Context, entry string, names []string, fill func(dir string) error) (bin string, err error) {
	err = locked(ctx, entry, func(dir string) error {
		bin = filepath.Join(dir, "bin")
		marker := filepath.Join(dir, "complete")
		if _, err := os.Stat(marker); err == nil && complete(bin, names) == nil {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		if err := complete(bin, names); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o600)
	})
	return bin, err
}
