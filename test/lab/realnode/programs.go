package realnode

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// DirVariable names a folder with the node's programs, either loose or as dpkg -x unpacks them.
const DirVariable = "SLACKWATER_LAB_NODE_BIN"

// Check says why this machine cannot run a node, as far as that shows before a lab is started.
func Check() error {
	_, err := findRuntime()
	return err
}

// findPrograms maps each program that the node needs to its path.
func findPrograms(labBin string) (map[string]string, error) {
	programs, err := findRuntime()
	if err != nil {
		return nil, err
	}
	if programs["kubelet"], err = find("kubelet", labBin); err != nil {
		return nil, fmt.Errorf("%w: %w; conda-forge has it in kubernetes-node", ErrUnavailable, err)
	}
	return programs, nil
}

func findRuntime() (map[string]string, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: it needs root on Linux", ErrUnavailable)
	}
	programs := map[string]string{}
	for _, name := range []string{"containerd", "containerd-shim-runc-v2", "ctr", "runc", "busybox"} {
		path, err := find(name)
		if err != nil {
			return nil, fmt.Errorf("%w: %w; Debian's packages are containerd, runc and busybox-static", ErrUnavailable, err)
		}
		programs[name] = path
	}
	busybox, err := elf.Open(programs["busybox"])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", programs["busybox"], err)
	}
	defer busybox.Close()
	if slices.ContainsFunc(busybox.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%w: %s is not static; Debian's package is busybox-static", ErrUnavailable, programs["busybox"])
	}
	return programs, nil
}

func find(name string, dirs ...string) (string, error) {
	if root := os.Getenv(DirVariable); root != "" {
		for _, dir := range []string{".", "bin", "usr/bin", "usr/sbin"} {
			dirs = append(dirs, filepath.Join(root, dir))
		}
	}
	for _, dir := range append(dirs, "") { // a bare name is looked up in PATH
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is neither in $%s nor in $PATH", name, DirVariable)
}
