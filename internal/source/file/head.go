package file

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/source"
)

// lenient reads JSON as the API server does.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// head is what must be known of a JSON value before it can be decoded.
type head struct {
	metav1.TypeMeta
	// empty is true for null and {}.
	empty       bool
	hasMetadata bool
	hasItems    bool
	isList      bool
	snakeCase   bool
	items       []listItem
	// looseKind and looseVersion are true if it has those keys in any case of letters.
	looseKind, looseVersion bool
}

// listItem is where an item stands in its list: as a range of bytes, and as a field.
type listItem struct {
	from, to int64
	field    jsontext.Pointer
}

// readHead stops as soon as it knows the value to be an object that we read.
func readHead(text []byte) (h head, err error) {
	in := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	switch kind := in.PeekKind(); kind {
	case '[':
		return h, h.readItems(in)
	case '{':
		_, err = in.ReadToken()
	default:
		return head{empty: kind == 'n'}, in.SkipValue()
	}
	h.empty = in.PeekKind() == '}'
	for err == nil && in.PeekKind() != '}' {
		if h.Kind != "" && h.APIVersion != "" && source.KindStated(h.GroupVersionKind()) != nil {
			return h, nil
		}
		err = h.readMember(in)
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return h, err
}

func (h *head) readMember(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	h.looseKind, h.looseVersion = h.looseKind || strings.EqualFold(name, "kind"), h.looseVersion || strings.EqualFold(name, "apiVersion")
	switch kind := in.PeekKind(); {
	case name == "kind" && kind == '"':
		token, err = in.ReadToken()
		h.Kind = token.String()
		return err
	case name == "apiVersion" && kind == '"':
		token, err = in.ReadToken()
		h.APIVersion = token.String()
		return err
	case name == "api_version":
		h.snakeCase = true
	case name == "items" && kind == '[':
		return h.readItems(in)
	case name == "items":
		h.hasItems, h.isList = true, kind == 'n'
	case name == "metadata" && kind == '{':
		h.hasMetadata = true
	}
	return in.SkipValue()
}

func (h *head) readItems(in *jsontext.Decoder) error {
	h.isList = true
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = in.ReadValue(); err == nil && len(bytes.Trim(item, "{\n}")) > 0 {
			h.items = append(h.items, listItem{in.InputOffset() - int64(len(item)), in.InputOffset(), in.StackPointer()})
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}
