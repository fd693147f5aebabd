// Package nodestate defines every annotation and label that Slackwater writes
// on Nodes and Pods. Later releases must be able to read all of them.
package nodestate

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Version is the format of the annotations that this release writes.
const Version = 1

// DrainAnnotation marks a node that a drain has taken in hand. It holds a Drain.
const DrainAnnotation = "slackwater.dev/drain"

// Phase is how far a node's drain has come.
type Phase string

// The phases.
const (
	// Draining means that the node's pods are leaving, or will when the drain is resumed.
	Draining Phase = "Draining"
	// Drained means that the node is empty.
	Drained Phase = "Drained"
)

// Drain is all that a later run needs to resume or undo a node's drain.
type Drain struct {
	Version int `json:"version"`
	// Run names the process that has the node now.
	Run    string `json:"run"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Since is when the node was first marked. Older marks have first call on free room.
	Since time.Time `json:"since"`
	Phase Phase     `json:"phase"`
	// Cordoned is true if the cordon is ours to lift.
	Cordoned bool `json:"cordoned"`
	// Resume is the command that carries on.
	Resume string `json:"resume,omitempty"`
}

// DrainOf returns the node's mark, or nil if it has none.
func DrainOf(node *corev1.Node) (*Drain, error) {
	text, marked := node.Annotations[DrainAnnotation]
	if !marked {
		return nil, nil
	}
	var drain Drain
	if err := json.Unmarshal([]byte(text), &drain); err != nil {
		return nil, fmt.Errorf("node %s: annotation %s is damaged: %w", node.Name, DrainAnnotation, err)
	}
	if drain.Version != Version {
		return nil, fmt.Errorf("node %s: annotation %s has version %d, and this release reads version %d",
			node.Name, DrainAnnotation, drain.Version, Version)
	}
	return &drain, nil
}
