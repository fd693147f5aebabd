package source

import "fmt"

// The limits on input. A dump of 5,000 nodes and 150,000 pods has about 3 GiB,
// and the API server stores no object above 1.5 MiB.
const (
	maxFileBytes   = 32 << 30
	maxObjectBytes = 32 << 20
	maxObjects     = 5_000_000
	maxDepth       = 200
	// maxExpansion is how many times its own size aliases may make of a YAML document.
	maxExpansion = 100
)

var (
	errFileTooLarge   = fmt.Errorf("it is above the limit of %d GiB a file: save the cluster with 'slackwater snapshot'", maxFileBytes>>30)
	errObjectTooLarge = fmt.Errorf("what starts here is above the limit of %d MiB an object: "+
		"if it is a list, save it as kubectl lays it out, or as JSON", maxObjectBytes>>20)
	errTooManyObjects = fmt.Errorf("the input is above the limit of %d million objects: save the cluster with 'slackwater snapshot'", maxObjects/1_000_000)
	errTooDeep        = fmt.Errorf("this is nested deeper than the limit of %d levels", maxDepth)
	errTooManyAliases = fmt.Errorf("aliases make this document more than %d times as large, which is the limit", maxExpansion)
)
