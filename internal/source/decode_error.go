package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	yamlv2 "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const templateHint = "; if this is a template, render it first, as 'helm template' does"

// jsonError says where a piece is wrong, and why. The object's name may be "".
func (p *piece) jsonError(err error, object string) error {
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return p.file.errorAt(p.lineAt(broken.ByteOffset), fmt.Errorf("broken JSON: %w", broken.Err))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return p.file.errorAt(p.line, err)
	}
	value, offset := valueAt(p.text, wrong.JSONPointer)
	return p.file.errorAt(p.lineAt(offset), fmt.Errorf("%s of %s cannot be %s: %s", fieldPath(wrong.JSONPointer), object, describe(value), wanted(wrong)))
}

// valueAt finds a value again, because errors do not always carry it.
func valueAt(text []byte, pointer jsontext.Pointer) (value jsontext.Value, offset int64) {
	in := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	for {
		// The kind of the level around the next token, and how many tokens it has had.
		around, length := in.StackIndex(in.StackDepth())
		isName := around == '{' && length%2 == 0
		offset = in.InputOffset()
		if _, err := in.ReadToken(); err != nil {
			return nil, 0
		}
		if !isName && in.StackPointer() == pointer {
			rest := bytes.TrimLeft(text[offset:], ":, \t\r\n")
			value, _ = jsontext.NewDecoder(bytes.NewBuffer(rest), lenient).ReadValue() // It is then described as "this".
			return value, int64(len(text) - len(rest))
		}
	}
}

func describe(value jsontext.Value) string {
	switch {
	case value.Kind() == '{':
		return "a mapping"
	case value.Kind() == '[':
		return "a list"
	case len(value) == 0 || len(value) > 70:
		return "this"
	}
	return string(value)
}

func wanted(wrong *json.SemanticError) string {
	switch t := wrong.GoType; {
	case errors.Is(wrong.Err, errQuantity):
		return errQuantity.Error()
	case t == nil:
	case t == reflect.TypeFor[metav1.Time](), t == reflect.TypeFor[*metav1.Time]():
		return "write a time such as 2026-01-31T09:00:00Z"
	case t == reflect.TypeFor[intstr.IntOrString](), t == reflect.TypeFor[*intstr.IntOrString]():
		return "write a whole number, or text"
	case t.Kind() == reflect.String:
		return "write text, in quotes"
	case t.Kind() == reflect.Bool:
		return "write true or false, with no quotes"
	case t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		return fmt.Sprintf("write a whole number of up to %d bits, with no quotes", t.Bits())
	case t.Kind() == reflect.Slice:
		return "write a list"
	case wrong.Err == nil:
		return "write a mapping"
	}
	return fmt.Sprint(wrong.Err)
}

// fieldPath writes a pointer as Kubernetes does: spec.containers[0].name.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

var (
	yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// fromParser matches the problems whose lines the library counts from 0.
	fromParser = regexp.MustCompile(`^did not find expected (?:key|'-'|node content|',' or|<document start>)`)
	// unclosed matches the problems that show only after the line that has them.
	unclosed = regexp.MustCompile(`^(?:could not find expected ':'|found unexpected end of stream)`)
)

// yamlError says where a piece is broken. Version 3 of the library names the
// line where the block around a mistake begins, and version 2 that of the mistake.
func (p *piece) yamlError(text []byte, err error) error {
	match := yamlMessage.FindStringSubmatch(err.Error())
	problem := match[2]
	if !unclosed.MatchString(problem) {
		match = yamlMessage.FindStringSubmatch(firstErrorOfV2(text, err).Error())
	}
	line, _ := strconv.Atoi(match[1]) // No line is given for the first.
	if !fromParser.MatchString(match[2]) {
		line = max(line-1, 0)
	}
	lines := bytes.SplitN(text, newline, line+2)
	switch culprit := lines[min(line, len(lines)-1)]; {
	case bytes.Contains(culprit, []byte("{{")):
		problem += templateHint
	case bytes.HasPrefix(bytes.TrimLeft(culprit, " "), []byte("\t")):
		problem += "; indent with spaces, not tabs"
	case hasPrefix(culprit, "Error from server"), hasPrefix(culprit, "error: "):
		return p.file.errorAt(p.fileLine(line), fmt.Errorf("this is kubectl's error, not its output: %.200s", bytes.TrimSpace(culprit)))
	}
	return p.file.errorAt(p.fileLine(line), fmt.Errorf("broken YAML: %s", problem))
}

func firstErrorOfV2(text []byte, otherwise error) error {
	for parser := yamlv2.NewDecoder(bytes.NewReader(text)); ; {
		var nothing struct{}
		err := parser.Decode(&nothing)
		if _, mistyped := errors.AsType[*yamlv2.TypeError](err); errors.Is(err, io.EOF) {
			return otherwise
		} else if err != nil && !mistyped {
			return err
		}
	}
}
