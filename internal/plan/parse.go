package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"rouse/model"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of one file. Those on items and needs are in package model.
const (
	maxFileBytes = 16 << 20
	maxDepth     = 32
	// maxValues and maxTextBytes hold once aliases, and then each, are expanded.
	maxValues    = 4_000_000
	maxTextBytes = model.MaxTextBytes
)

// parse returns the top node of the one document in source, or nil if there is
// none. The tree is finite and within the limits even when aliases are followed.
func parse(source io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB; split it, or shorten it with each", maxFileBytes>>20)
	}
	top, err := onlyDocument(adaptJSON(text))
	if err != nil || top == nil {
		return nil, err
	}
	return top, new(expansion).measure(top, 0)
}

func onlyDocument(text []byte) (top *yaml.Node, err error) {
	source := newMeter(bytes.NewReader(text))
	loader, err := yaml.NewLoader(source, yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	if err != nil {
		return nil, err
	}
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case source.err != nil:
			return nil, source.err
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, explainSyntax(err, text)
		case isNull(document.Content[0]): // a stray ---
		case top != nil:
			return nil, line(document.Line).errorf("a second YAML document starts here; remove the --- or give it a file of its own")
		default:
			top = document.Content[0]
		}
	}
}

// adaptJSON mends two things that the YAML library does badly with JSON. It
// holds every token of a file that opens with a brace, in case that is a key,
// unless --- comes first. And it refuses a character escaped as two halves,
// which is how Python writes an emoji.
func adaptJSON(text []byte) []byte {
	if !regexp.MustCompile(`^\s*\{\s*"`).Match(text) {
		return text
	}
	text = append([]byte("--- "), text...)
	escapes := regexp.MustCompile(`\\(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)`)
	return escapes.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil || character == `\` {
			return escape
		}
		return []byte(character)
	})
}

// explainSyntax adds a line and a likely fix to the YAML library's complaint.
func explainSyntax(err error, text []byte) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	if syntax.Stage == yaml.ReaderStage {
		at := line(1 + bytes.Count(text[:min(syntax.Mark.Index, len(text))], []byte("\n")))
		return at.errorf("%s; save the file as plain UTF-8 text", syntax.Message)
	}
	at, problem := line(max(1, syntax.Mark.Line)), syntax.Message
	switch start := line(syntax.ContextMark.Line); {
	case strings.Contains(syntax.ContextMsg, "simple key"): // noticed only on the next line
		at, problem = start, `this line is not "key: value", with a space after the colon`
	case start > 0 && start != at:
		problem += fmt.Sprintf(" %s that starts on line %d", syntax.ContextMsg, start)
	}
	return at.errorf("%s; %s", problem, syntaxAdvice(syntax.Message, textOf(at-2, text)+"\n"+textOf(at-1, text), textOf(at, text)))
}

// syntaxAdvice guesses at the cause, which may be on the two lines before.
func syntaxAdvice(problem, before, written string) string {
	nearby := strings.TrimSpace(before + "\n" + written)
	indent := written[:len(written)-len(strings.TrimLeft(written, " \t"))]
	switch {
	case strings.Contains(problem, "max depth"):
		return "nothing in this file needs to nest so deeply"
	case strings.Contains(problem, "escape"):
		return `inside "double quotes", write a backslash as \\`
	case strings.Contains(problem, "anchor"):
		return "define it first with &NAME, or put quotes around text that starts with *"
	case strings.Contains(indent, "\t"):
		return "indent with spaces, not tabs"
	case strings.HasPrefix(written, "```"):
		return "remove the Markdown fence"
	case regexp.MustCompile(`(?m)^\s*//`).MatchString(nearby):
		return "start a comment with #, not //"
	case strings.ContainsAny(nearby, "\u00a0\u3000：“”"):
		return "retype the look-alike space, colon or quote in " + quote(nearby)
	}
	return `check the indentation and brackets, and put quotes around text that holds ": " or starts with punctuation`
}

func textOf(at line, text []byte) string {
	for written := range bytes.Lines(text) {
		if at--; at == 0 {
			return strings.TrimRight(string(written), "\r\n")
		}
	}
	return ""
}

// expansion totals a tree as it is with its aliases written out.
type expansion struct{ values, bytes int }

func (e *expansion) measure(node *yaml.Node, depth int) error {
	at := line(node.Line)
	node = resolve(node)
	e.values++
	e.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return at.errorf("values nest more than %d deep; look for an alias inside its own anchor", maxDepth)
	case e.values > maxValues || e.bytes > maxTextBytes:
		return at.errorf("with its aliases written out, the file passes the limit of %d values or %d MiB; repeat less", maxValues, maxTextBytes>>20)
	}
	for _, child := range node.Content {
		if err := e.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// isBare reports text that was written with no quotes and not as a block.
func isBare(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }
