package plan

import (
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"rouse/model"
)

// read decodes source over the struct that file points to. A key that is left
// out, or null, keeps the value that the struct has.
//
// The YAML library could fill the struct, but it speaks of Go types in its
// errors and forgets the lines that later checks need.
func read(source io.Reader, what string, file any) error {
	top, err := parse(source)
	if err != nil || top == nil {
		return err
	}
	return decoder{}.decode(top, what, reflect.ValueOf(file).Elem())
}

// A decoder remembers the keys of each struct type that it has met.
type decoder map[reflect.Type][]field

type field struct {
	key      string
	index    []int
	required bool
}

// A pair is one key of a mapping and its value, with aliases resolved.
type pair struct{ key, value *yaml.Node }

// A multiform value can be written in several shapes, and picks by the node's.
type multiform interface {
	decode(d decoder, node *yaml.Node, what string) error
}

// decode fills target from node. what names the value in a message.
func (d decoder) decode(node *yaml.Node, what string, target reflect.Value) error {
	node = resolve(node)
	if value, hasForms := reflect.TypeAssert[multiform](target.Addr()); hasForms {
		return value.decode(d, node, what)
	}
	switch target.Kind() {
	case reflect.Struct:
		return d.decodeStruct(node, what, target)
	case reflect.Map:
		return d.decodeMap(node, what, target)
	case reflect.Slice:
		return d.decodeList(node, what, target)
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.decode(node, what, target.Elem())
	}
	return decodeScalar(node, what, target)
}

func (d decoder) decodeStruct(node *yaml.Node, what string, target reflect.Value) error {
	pairs, err := pairsOf(node, what)
	if err != nil {
		return err
	}
	target.Addr().Interface().(interface{ setOrigin(origin) }).setOrigin(origin{node, pairs})
	fields := d.fieldsOf(target.Type())
	for _, p := range pairs {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == p.key.Value })
		if i < 0 {
			return unknownKey(node, p, what, fields)
		}
		if isNull(p.value) && !fields[i].required {
			continue
		}
		if err := d.decode(p.value, p.key.Value, target.FieldByIndex(fields[i].index)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) fieldsOf(t reflect.Type) []field {
	if d[t] == nil {
		for _, f := range reflect.VisibleFields(t) {
			if key, options, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
				d[t] = append(d[t], field{key: key, index: f.Index, required: options == ""})
			}
		}
	}
	return d[t]
}

func unknownKey(mapping *yaml.Node, p pair, what string, fields []field) error {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	advice := "the keys are " + strings.Join(keys, ", ")
	if mapping.Style == yaml.FlowStyle && isNull(p.value) && p.value.Value == "" {
		advice = "inside { }, put a space after each colon and quotes around text that holds a comma"
	} else {
		advice = suggest(p.key.Value, keys, advice)
	}
	return line(p.key.Line).errorf("unknown key %s in %s; %s", quote(p.key.Value), what, advice)
}

func (d decoder) decodeMap(node *yaml.Node, what string, target reflect.Value) error {
	pairs, err := pairsOf(node, what)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, p := range pairs {
		if err := model.CheckID("a name in "+what, p.key.Value); err != nil {
			return line(p.key.Line).blame(err)
		}
		entry := reflect.New(target.Type().Elem()).Elem()
		if err := d.decode(p.value, quote(p.key.Value), entry); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(p.key.Value), entry)
	}
	return nil
}

// decodeList takes a single word as a list of one.
func (d decoder) decodeList(node *yaml.Node, what string, target reflect.Value) error {
	entries, ofText := node.Content, target.Type().Elem().Kind() == reflect.String
	switch {
	case node.Kind == yaml.SequenceNode && !ofText && len(entries) > model.MaxWorkPerGraph:
		return tooManyItems(line(entries[model.MaxWorkPerGraph].Line))
	case node.Kind == yaml.SequenceNode || isNull(node):
	case node.Kind == yaml.MappingNode || !ofText:
		return line(node.Line).errorf(`%s must be a list; start each entry with "- "`, what)
	case isBare(node) && strings.ContainsAny(node.Value, ", \t，、"):
		return line(node.Line).errorf("%s is a list; write [a, b], or put quotes around %s if it is one value", what, quote(node.Value))
	default:
		entries = []*yaml.Node{node}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(entries), len(entries)))
	what = "an entry of " + what
	for i, entry := range entries {
		if err := d.decode(entry, what, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// pairsOf lists a mapping's own keys, then those that it merges in with <<.
func pairsOf(node *yaml.Node, what string) ([]pair, error) {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return nil, line(node.Line).errorf(`%s must be "key: value" pairs, with a space after each colon, not %s`, what, describe(node))
	}
	pairs := make([]pair, 0, len(node.Content)/2)
	lines := map[string]int{}
	var merged []*yaml.Node
	for written := range slices.Chunk(node.Content, 2) {
		key, value := resolve(written[0]), resolve(written[1])
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, line(key.Line).errorf("a key in %s must be text, not %s", what, describe(key))
		case repeated:
			return nil, line(key.Line).errorf(`key %s is already set on line %d; remove one, or start a new item with "- "`, quote(key.Value), first)
		case key.Tag != "!!merge":
			pairs = append(pairs, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
		lines[key.Value] = key.Line
	}
	for _, source := range merged {
		inherited, err := pairsOf(resolve(source), "the value of <<")
		if err != nil {
			return nil, err
		}
		for _, p := range inherited {
			if _, overridden := lines[p.key.Value]; !overridden {
				lines[p.key.Value] = p.key.Line
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return `"key: value" pairs`
	}
	return quote(node.Value)
}
