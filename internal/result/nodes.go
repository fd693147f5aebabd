package result

import "time"

// NodeReport is what each node offers, and what is taken.
type NodeReport struct {
	Header
	Nodes    []Node    `json:"nodes"`
	Findings []Finding `json:"findings"`
}

// Node is one row of a NodeReport.
type Node struct {
	Name        string    `json:"name"`
	Allocatable Resources `json:"allocatable"`
	Requested   Resources `json:"requested"`
	// Left is negative where the node's pods request more than it offers.
	Left     Resources `json:"left"`
	Ready    bool      `json:"ready"`
	Cordoned bool      `json:"cordoned"`
	// Drain is null unless one of our drains has marked the node.
	Drain          *NodeMark `json:"drain"`
	Zone           string    `json:"zone"`
	InstanceType   string    `json:"instanceType"`
	Spot           bool      `json:"spot"`
	KubeletVersion string    `json:"kubeletVersion"`
}

// NodeMark is what a drain recorded on a node.
type NodeMark struct {
	Phase    string    `json:"phase"`
	Finished bool      `json:"finished"`
	By       string    `json:"by"`
	Reason   string    `json:"reason"`
	Since    time.Time `json:"since"`
	// Cordoned is true if the drain made the cordon, and false if it found one.
	Cordoned bool `json:"cordoned"`
	// Resume is the command that carries on.
	Resume string `json:"resume"`
}
