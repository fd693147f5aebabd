package realnode

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
)

const (
	// Image is the only image that the node has: busybox, with its common commands.
	Image = "lab.invalid/busybox:1"
	// SharedMount is where Shell mounts the node's SharedDir, and its hostPath on the node.
	SharedMount = "/run/shared"
)

// Shell makes a pod template able to run on a real node, with script as its first container's
// command and preStop, unless empty, as that container's hook. Both start in SharedMount, and find
// the pod's name in $POD. Other containers sleep.
func Shell(script, preStop string) func(*corev1.PodTemplateSpec) {
	return func(template *corev1.PodTemplateSpec) {
		spec := &template.Spec
		spec.HostNetwork = true
		spec.Volumes = append(spec.Volumes, corev1.Volume{
			Name: "shared", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: SharedMount}},
		})
		for i := range spec.Containers {
			spec.Containers[i].Image, spec.Containers[i].ImagePullPolicy = Image, corev1.PullNever
		}
		c := &spec.Containers[0]
		// The kubelet expands $(NAME) in a command, and reads $$ as $.
		c.Command, c.Args, c.WorkingDir = []string{"sh", "-c", strings.ReplaceAll(script, "$", "$$")}, nil, SharedMount
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "shared", MountPath: SharedMount})
		c.Env = append(c.Env, corev1.EnvVar{Name: "POD", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}})
		if preStop != "" {
			c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", preStop}}}}
		}
	}
}

// writeImage writes Image as a docker-archive. It also serves as the sandbox image.
func writeImage(path, busybox string) error {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return err
	}
	root := fstest.MapFS{
		"bin":         {Mode: os.ModeDir | 0o755},
		"bin/busybox": {Mode: 0o755, Data: program},
		"tmp":         {Mode: os.ModeDir | os.ModeSticky | 0o777},
	}
	for command := range strings.FieldsSeq("sh sleep date echo cat touch test ls rm mv mkdir true false kill") {
		root["bin/"+command] = &fstest.MapFile{Mode: os.ModeSymlink | 0o777, Data: []byte("busybox")}
	}
	layer, err := archive(root)
	if err != nil {
		return err
	}
	image, err := archive(fstest.MapFS{
		"layer.tar": {Data: layer},
		"config.json": {Data: fmt.Appendf(nil, `{"architecture": %q, "os": "linux",
			"config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"]},
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, sha256.Sum256(layer))},
		"manifest.json": {Data: fmt.Appendf(nil, `[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, Image)},
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, image, 0o600)
}

func archive(files fstest.MapFS) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	err := errors.Join(w.AddFS(files), w.Close())
	return out.Bytes(), err
}
