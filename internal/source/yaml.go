package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// toJSON returns a YAML piece as JSON in which every value keeps its line, so
// that all else needs to know only one syntax.
func (p *piece) toJSON() (_ *piece, err error) {
	converted, ok := *p, false
	converted.syntax = jsonValue
	if converted.text, ok = readBlock(p.text, p.syntax); !ok {
		converted.text, err = p.readYAML()
	}
	return &converted, err
}

func (p *piece) readYAML() (json []byte, err error) {
	text := p.text
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	root, err := parseYAML(text)
	if err != nil {
		return nil, p.yamlError(text, err)
	}
	if p.syntax == yamlEntry && len(root.Content) == 1 {
		root = root.Content[0]
	}
	w := newJSONWriter(text)
	if err := w.value(root, 0); err != nil {
		return nil, p.file.errorAt(p.fileLine(w.line-1), err)
	}
	return w.text, nil
}

func parseYAML(text []byte) (*yaml.Node, error) {
	var document yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(text))
	err := parser.Decode(&document)
	if err == nil {
		// The parser stops, with no error, where the first value ends.
		if err = parser.Decode(&yaml.Node{}); err == nil {
			err = errors.New("a second document hides in this one: end lines with LF or CRLF")
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, nil
	}
	return document.Content[0], nil
}

const templateHint = "; if this is a template, render it first, as 'helm template' does"

var (
	yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// fromParser matches the problems whose lines the library counts from 0.
	fromParser = regexp.MustCompile(`^did not find expected (?:key|'-'|node content|',' or|<document start>)`)
	// unclosed matches the problems that show only after the line that has them.
	unclosed      = regexp.MustCompile(`^(?:could not find expected ':'|found unexpected end of stream)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)'`)
	control       = regexp.MustCompile(`[^\t\r\n\x{85}\P{Cc}]`)
)

func (p *piece) yamlError(text []byte, err error) error {
	problem := yamlMessage.FindStringSubmatch(err.Error())[2]
	line := lineOfProblem(text, problem, err)
	lines := bytes.SplitN(text, newline, line+2)
	line = min(line, len(lines)-1)
	switch err = fmt.Errorf("broken YAML: %s", problem); {
	case strings.HasPrefix(problem, "exceeded max depth"):
		err = errTooDeep
	case bytes.Contains(lines[line], []byte("{{")):
		err = fmt.Errorf("%w"+templateHint, err)
	case hasPrefix(bytes.TrimLeft(lines[line], " "), "\t"):
		err = fmt.Errorf("%w; indent with spaces, not tabs", err)
	}
	return p.file.errorAt(p.fileLine(line), err)
}

// lineOfProblem counts from 0. Version 3 of the library names the line where
// the block around a mistake begins, and version 2 that of the mistake.
func lineOfProblem(text []byte, problem string, err error) int {
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		return bytes.Count(before, newline)
	}
	if at := control.FindIndex(text); at != nil && strings.HasPrefix(problem, "control characters") {
		return bytes.Count(text[:at[0]], newline)
	}
	if !unclosed.MatchString(problem) {
		err = firstErrorOfV2(text, err)
	}
	match := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // No line is given for the first.
	if fromParser.MatchString(match[2]) {
		return line
	}
	return max(line-1, 0)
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
