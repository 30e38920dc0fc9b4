// Package protoyaml reads YAML that people write into proto messages. It forgives what has one meaning, such as a
// number where text is wanted, and refuses the rest with its line.
package protoyaml

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/ambit-rag/ambit/internal/decode"
	"github.com/ambit-rag/ambit/internal/filelimit"
	"github.com/ambit-rag/ambit/internal/nearmiss"
)

// questionMark stands in for "?" while a file is parsed. The parser follows YAML 1.1, and would end a value at one
// within braces: {question: How much?, user: li}. The price is YAML's "? key", which people do not write.
const questionMark = "\U0010FFFD"

// Parse returns the one YAML document in a file, with its aliases replaced by what they stand for.
func Parse(data []byte) (*yaml.Node, error) {
	if len(data) > filelimit.Bytes {
		return nil, filelimit.ErrBytes
	}
	text, err := decode.Text(data)
	if err != nil {
		return nil, err
	}
	if err := filelimit.CheckYAML(text); err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "?", questionMark))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			budget := filelimit.Nodes
			return root, expand(root, 0, &budget)
		case err != nil:
			return nil, ExplainSyntax(text, err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, Errorf(&document, "a second document starts here: remove the --- line")
		default:
			root = document.Content[0]
		}
	}
}

// slips are the usual causes of a syntax error, which the parser's own message does not name.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("\\A\\s*```"), "remove the ``` lines"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)^[ -]*(\w+:?)?[\x{A0}\x{3000}：]`), "use an ASCII colon and plain spaces"},
}

// ExplainSyntax adds the likely cause to the error with which the parser refused a text.
func ExplainSyntax(text string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	for _, slip := range slips {
		if at := slip.pattern.FindStringIndex(text); at != nil {
			return fmt.Errorf("%s (see line %d: %s)", message, 1+strings.Count(text[:at[1]], "\n"), slip.advice)
		}
	}
	return errors.New(message)
}

func expand(node *yaml.Node, depth int, budget *int) error {
	if *budget--; *budget < 0 {
		return filelimit.ErrNodes
	} else if depth > filelimit.Depth {
		return filelimit.ErrDepth
	}
	node.Value = strings.ReplaceAll(node.Value, questionMark, "?")
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := expand(node.Content[i], depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// Errorf returns an error that names the node's line.
func Errorf(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// Extras read the keys of a mapping that are not fields of its message. They are called in the file's order.
type Extras map[string]func(*yaml.Node) error

// Decode sets the message's fields from a mapping that uses their proto names.
func Decode(node *yaml.Node, message proto.Message, extras Extras) error {
	m := message.ProtoReflect()
	fields := m.Descriptor().Fields()
	return pairs(node, func(key, value *yaml.Node) error {
		if read := extras[key.Value]; read != nil {
			return read(value)
		}
		field := fields.ByTextName(key.Value)
		if field == nil {
			var known []string
			for i := range fields.Len() {
				known = append(known, fields.Get(i).TextName())
			}
			known = append(known, slices.Sorted(maps.Keys(extras))...)
			return Errorf(key, "there is no field %.60q here: %s", key.Value, nearmiss.Hint(key.Value, known))
		}
		if oneof := field.ContainingOneof(); oneof != nil && m.WhichOneof(oneof) != nil {
			return Errorf(key, "%s cannot go with %s: keep one", key.Value, m.WhichOneof(oneof).Name())
		}
		return setField(m, field, value)
	})
}

func pairs(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return Errorf(node, "expected names with values, such as `name: value`, with a space after the colon")
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.ShortTag() == "!!merge" {
			return Errorf(key, "<< is not supported: give an alias as a whole value, or write the fields out")
		}
		if line, twice := seen[key.Value]; twice {
			return Errorf(key, "%.60q is already given on line %d: keep one", key.Value, line)
		}
		seen[key.Value] = key.Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// Each visits the items of a list. A value that is not a list counts as its only item.
func Each(node *yaml.Node, visit func(*yaml.Node) error) error {
	if isNull(node) {
		return nil
	} else if node.Kind != yaml.SequenceNode {
		return visit(node)
	}
	for _, item := range node.Content {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func setField(m protoreflect.Message, field protoreflect.FieldDescriptor, node *yaml.Node) error {
	switch {
	case isNull(node):
		// A value that is missing by accident must not lift a restriction.
		return Errorf(node, "%s has no value: give it one, or remove it", field.Name())
	case field.IsMap():
		entries := m.Mutable(field).Map()
		return pairs(node, func(key, item *yaml.Node) error {
			value, err := read(field.MapValue(), item, entries.NewValue())
			if err == nil {
				entries.Set(protoreflect.ValueOfString(key.Value).MapKey(), value)
			}
			return err
		})
	case field.IsList():
		list := m.Mutable(field).List()
		return Each(node, func(item *yaml.Node) error {
			if item.Style == 0 && strings.ContainsAny(item.Value, ",;，；、") {
				return Errorf(item, "%s has %.60q: write a list as [a, b], or quote it if it is one value", field.Name(), item.Value)
			}
			value, err := read(field, item, list.NewElement())
			if err == nil {
				list.Append(value)
			}
			return err
		})
	}
	value, err := read(field, node, m.NewField(field))
	if err == nil {
		m.Set(field, value)
	}
	return err
}

// read returns a node as one value of a field's kind. empty is a new value of that kind.
func read(field protoreflect.FieldDescriptor, node *yaml.Node, empty protoreflect.Value) (protoreflect.Value, error) {
	if field.Message() != nil {
		return empty, Decode(node, empty.Message().Interface(), nil)
	}
	if node.Kind != yaml.ScalarNode || isNull(node) {
		return empty, Errorf(node, "%s needs a single value here", field.Name())
	}
	switch empty.Interface().(type) {
	case string:
		return protoreflect.ValueOfString(node.Value), nil
	case bool:
		return scalar[bool](field, node, "true or false")
	case int32:
		return scalar[int32](field, node, "a whole number")
	case int64:
		return scalar[int64](field, node, "a whole number")
	case float32:
		return scalar[float32](field, node, "a number")
	case float64:
		return scalar[float64](field, node, "a number")
	}
	return empty, Errorf(node, "%s cannot be given in YAML", field.Name())
}

func scalar[T any](field protoreflect.FieldDescriptor, node *yaml.Node, want string) (protoreflect.Value, error) {
	var value T
	// Quotation marks change nothing, as the field says what is meant.
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(strings.TrimSpace(node.Value))}
	if isNull(&plain) || plain.Decode(&value) != nil || (want == "a whole number" && fmt.Sprint(value) != plain.Value) {
		return protoreflect.Value{}, Errorf(node, "%s must be %s, not %.60q", field.Name(), want, node.Value)
	}
	return protoreflect.ValueOf(value), nil
}
