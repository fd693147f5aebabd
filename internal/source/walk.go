package source

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// file is one stream of text.
type file struct {
	name string
	// argument is the place, among the paths given, of the one that led here.
	argument int
	// number counts the files in the order of reading.
	number int
	// found is true inside a folder or an archive, where not all is meant for us.
	found bool
}

// walker visits every file that some paths name.
type walker struct {
	splitter
	argument, files int
}

func splitPaths(paths []string, stdin io.Reader, emit emitter) error {
	w := walker{splitter: splitter{in: bufio.NewReaderSize(nil, 256<<10), emit: emit}}
	for i, name := range paths {
		w.argument = i
		if err := w.path(name, stdin); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) path(name string, stdin io.Reader) error {
	if name == Stdin {
		return w.unpack(displayName(name), stdin, false)
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return w.open(name, false)
	}
	// The separator makes WalkDir follow a link to a folder.
	root := name + string(filepath.Separator)
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == root:
			return err
		case entry.IsDir() && hidden(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || hidden(entry.Name()) || !mayHoldObjects(filepath.ToSlash(name)):
			return nil
		}
		return w.open(name, true)
	})
}

func displayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") && name != "." && name != ".." }

var supportBundle = regexp.MustCompile(`support-bundle-\d{4}-\d\d-\d\dT[\d_]+/`)

// mayHoldObjects judges a file in a folder or an archive by its name.
func mayHoldObjects(name string) bool {
	// The rest of a bundle is logs, and the output of any command.
	if supportBundle.MatchString(name) && !strings.Contains(name, "/cluster-resources/") {
		return false
	}
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".kyaml", ".txt"}, extension) && path.Base(name) != "logs.txt"
}

func (w *walker) open(name string, found bool) error {
	in, err := os.Open(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pathErr.Err)
	}
	defer in.Close()
	if info, err := in.Stat(); err == nil && info.Size() > maxFileBytes {
		return fmt.Errorf("%s: %w", name, errFileTooLarge)
	}
	return w.unpack(name, in, found)
}

// unpack sees through gzip and tar, whatever the file is called.
func (w *walker) unpack(name string, raw io.Reader, found bool) error {
	in := bufio.NewReader(raw)
	if holds(in, 0, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("%s: %w", name, readError(err))
		}
		in = bufio.NewReader(unzipped)
	}
	limited := &limitedReader{in: in, left: maxFileBytes}
	if !found && (holds(in, 257, "ustar\x00") || holds(in, 257, "ustar  \x00")) {
		return w.archive(name, tar.NewReader(limited))
	}
	w.files++
	return w.split(&file{name: name, argument: w.argument, number: w.files, found: found},
		transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
}

func holds(in *bufio.Reader, offset int, magic string) bool {
	start, _ := in.Peek(offset + len(magic)) // The next read meets the same error.
	return len(start) > offset && string(start[offset:]) == magic
}

func (w *walker) archive(name string, archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, readError(err))
		}
		member := path.Join(name, header.Name)
		if header.Typeflag == tar.TypeReg && mayHoldObjects(member) && !slices.ContainsFunc(strings.Split(header.Name, "/"), hidden) {
			if err := w.unpack(member, archive, true); err != nil {
				return err
			}
		}
	}
}

// limitedReader bounds what has no size beforehand: pipes, and compressed files.
type limitedReader struct {
	in   io.Reader
	left int64
}

func (r *limitedReader) Read(into []byte) (int, error) {
	if r.left < 0 {
		return 0, errFileTooLarge
	}
	n, err := r.in.Read(into)
	r.left -= int64(n)
	return n, err
}
