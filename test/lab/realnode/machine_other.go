//go:build !linux

package realnode

import "os/exec"

func startMachine(*exec.Cmd, string, string) (*machine, error) { return nil, ErrUnavailable }
