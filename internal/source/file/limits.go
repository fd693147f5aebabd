package file

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// The limits on input. A dump of 5,000 nodes and 150,000 pods has about 3 GiB,
// and the API server stores no object above 1.5 MiB.
const (
	maxFileBytes     = 32 << 30
	maxPipedZipBytes = 256 << 20
	// A document is what is parsed in one piece: an object of any kind, or a list that cannot be cut into its items.
	maxDocumentBytes = 32 << 20
	// A value of 3 bytes, such as an empty container, takes 400 once decoded, so bytes alone bound nothing.
	maxYAMLNodes    = 4_000_000
	maxObjectBytes  = 8 << 20
	maxObjectValues = 200_000
	maxObjects      = 5_000_000
	maxCopies       = 20_000
	maxDepth        = 200
	// maxExpansion is how many times its own size aliases may make of a YAML document.
	maxExpansion = 100
)

const (
	layOutLists = "if it is a list, save it as kubectl lays it out, or as JSON"
	useSnapshot = "save the cluster with 'slackwater snapshot'"
)

var (
	errFileTooLarge     = fmt.Errorf("it is above the limit of %d GiB a file: "+useSnapshot, maxFileBytes>>30)
	errPipedZipTooLarge = fmt.Errorf("it is above the limit of %d MiB for a zip in a pipe: name the file itself", maxPipedZipBytes>>20)
	errTooManyObjects   = fmt.Errorf("the input is above the limit of %d million objects: "+useSnapshot, maxObjects/1_000_000)
	errTooManyCopies    = fmt.Errorf("this object is above the limit of %d equal copies in one file: check what wrote it", maxCopies)
	errTooDeep          = fmt.Errorf("this is nested deeper than the limit of %d levels", maxDepth)
	errTooManyAliases   = fmt.Errorf("aliases make this document more than %d times as large, which is the limit", maxExpansion)

	errDocumentTooLarge = fmt.Errorf("what starts here is above the limit of %d MiB an object or document: "+layOutLists,
		maxDocumentBytes>>20)
	errTooManyNodes = fmt.Errorf("what starts here is above the limit of %d million values a YAML document: "+layOutLists,
		maxYAMLNodes/1_000_000)
	errObjectTooLarge = fmt.Errorf("this object is above the limit of %d MiB or %d values, "+
		"which is more than an API server stores: check what wrote it", maxObjectBytes>>20, maxObjectValues)
)

// tally counts pieces before they are decoded. An endless stream mostly repeats
// itself, and counting copies refuses it long before the other limits do.
type tally struct {
	pieces int
	file   *file
	copies map[uint64]int32
}

var hashSeed = maphash.MakeSeed()

func (t *tally) add(p *piece) error {
	if t.file != p.file {
		t.file, t.copies = p.file, map[uint64]int32{}
	}
	hash := maphash.Bytes(hashSeed, p.text)
	if t.copies[hash]++; t.copies[hash] > maxCopies && p.gap == nil {
		return p.fail(errTooManyCopies)
	}
	if t.pieces++; t.pieces > maxObjects {
		return p.fail(errTooManyObjects)
	}
	return nil
}

// tooLargeToDecode takes JSON, which has a comma for each value of a list or mapping but the last.
func tooLargeToDecode(text []byte) bool {
	return len(text) > maxObjectBytes || len(text) > maxObjectValues && bytes.Count(text, []byte(",")) > maxObjectValues
}

// tooManyNodes counts the signs that can start a YAML value, before the parser gives each a node.
func tooManyNodes(text []byte) bool {
	if len(text) <= maxYAMLNodes {
		return false
	}
	signs := 0
	for _, sign := range []string{",", "\n", ":", "- ", "[", "{"} {
		signs += bytes.Count(text, []byte(sign))
	}
	return signs > maxYAMLNodes
}

// The objects of the kinds that we read stay in memory. Their number says little
// about how much they take, but ends a stream of small ones sooner.
var (
	maxHeldBytes   uint64 = 2560 << 20
	maxHeldObjects int64  = 1_000_000
)

// memoryLimit ends a read before memory runs out.
type memoryLimit struct {
	mu sync.Mutex
	// unchecked is how much text has been decoded since the last look at the heap.
	unchecked int
	reached   error
	objects   atomic.Int64
}

// allowObject is asked before an object's JSON is decoded.
func (m *memoryLimit) allowObject(text []byte) error {
	if tooLargeToDecode(text) {
		return errObjectTooLarge
	}
	if m.objects.Add(1) > maxHeldObjects {
		return fmt.Errorf("the input is above the limit of %d objects of the kinds that are read: give one cluster at a time",
			maxHeldObjects)
	}
	return nil
}

// allow is asked before so many bytes are decoded.
func (m *memoryLimit) allow(bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unchecked += bytes; m.unchecked < largeBytes/2 || m.reached != nil {
		return m.reached
	}
	m.unchecked = 0
	limit := maxHeldBytes
	if stated := debug.SetMemoryLimit(-1); stated < math.MaxInt64 {
		limit = max(limit, uint64(stated))
	}
	// The heap includes garbage. The margin keeps the collections that tell the two apart rare.
	if heapBytes() > limit+limit/4 {
		if runtime.GC(); heapBytes() > limit {
			m.reached = fmt.Errorf("the objects up to here are above the limit of %d MiB of memory: "+
				"if the input is one real cluster, allow more, as with GOMEMLIMIT=%dGiB", limit>>20, 2*(limit>>30+1))
		}
	}
	return m.reached
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
