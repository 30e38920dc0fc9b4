package declare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ambit-rag/ambit/internal/nearmiss"
	"github.com/ambit-rag/ambit/internal/sheet"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// maxYAMLBytes bounds front matter and an access file, and maxExpanded what aliases make of them.
const maxYAMLBytes, maxExpanded = 512 << 10, 2 << 20

var (
	errTooLong = fmt.Errorf("it is longer than %d KiB", maxYAMLBytes>>10)
	errAliases = fmt.Errorf("its aliases expand it to more than %d MiB: name a group in place of a long list", maxExpanded>>20)
)

// parse returns the one document of a text, as nodes, so that values keep their spelling: 007, 1.10, NO.
func parse(text string) (*yaml.Node, error) {
	found := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "\u00A0", " "))); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, fmt.Errorf("it is not valid YAML (look for a tab, a stray mark or a wrong indent): %s", strings.TrimPrefix(err.Error(), "yaml: "))
		case isNull(root.Content[0]):
		case !isNull(found):
			return nil, at(&root, errors.New("a second YAML document starts here: remove the --- line"))
		case expanded(&root, map[*yaml.Node]int{}) > maxExpanded:
			return nil, errAliases
		default:
			found = root.Content[0]
		}
	}
}

// expanded returns about the bytes that a node would take without aliases, or too many if it holds itself.
func expanded(n *yaml.Node, anchors map[*yaml.Node]int) int {
	if n.Kind == yaml.AliasNode {
		return cmp.Or(anchors[n.Alias], maxExpanded+1)
	}
	size := len(n.Value) + 1
	for _, child := range n.Content {
		size = min(size+expanded(child, anchors), maxExpanded+1)
	}
	if n.Anchor != "" {
		anchors[n] = size
	}
	return size
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

func at(n *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", n.Line, err)
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// each visits the pairs of a mapping. what names it in errors.
func each(n *yaml.Node, what string, visit func(key, value *yaml.Node) error) error {
	if n.Kind != yaml.MappingNode {
		return at(n, fmt.Errorf(`%s must have indented lines such as "key: value", with an ASCII colon and a space`, what))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if err := visit(pair[0], resolved(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// reader fills in Fields from YAML.
type reader struct {
	Fields
	seen []string
}

// read takes the pairs of a mapping, which may have the given fields and the keys of nested ones.
func (r *reader) read(n *yaml.Node, what string, fields []sheet.Column, nested ...string) error {
	return each(n, what, func(key, value *yaml.Node) error {
		name := named(fields, key.Value)
		if slices.Contains(nested, sheet.Key(key.Value)) {
			name = sheet.Key(key.Value)
		}
		if name == "" {
			return at(key, unknown(key.Value, what, fields, nested))
		}
		if slices.Contains(r.seen, name) {
			return at(key, fmt.Errorf("%s is given twice", name))
		}
		r.seen = append(r.seen, name)
		switch name {
		case "access":
			if r.access(); isNull(value) || (value.Kind == yaml.MappingNode && len(value.Content) == 0) {
				r.readers = true
				return nil
			}
			return r.read(value, name, accessFields)
		case "metadata":
			return r.readMetadata(value)
		case "sections":
			return r.readSections(value)
		case "heading":
			name = "title"
		}
		return at(key, r.setNode(name, value))
	})
}

func unknown(key, what string, fields []sheet.Column, nested []string) error {
	names := slices.Clone(nested)
	for _, field := range fields {
		names = append(names, field.Name)
	}
	if meant := nearmiss.By(sheet.Key, key, names); meant != "" {
		names = []string{meant}
	}
	return fmt.Errorf("%s has no key %.40q: use %s", what, key, strings.Join(names, ", "))
}

func (r *reader) setNode(name string, n *yaml.Node) error {
	switch {
	case isNull(n):
		return r.Set(name, nil)
	case n.Kind == yaml.ScalarNode:
		return r.SetText(name, n.Value)
	}
	var values []string
	for _, item := range n.Content {
		if item = resolved(item); n.Kind != yaml.SequenceNode || item.Kind != yaml.ScalarNode {
			return fmt.Errorf("%s takes plain values: check the indentation, and quote a value that has a colon", name)
		}
		// YAML does not know the Chinese commas, so that [a，b] would be one name, which denies nobody.
		values = append(values, strings.FieldsFunc(item.Value, func(r rune) bool {
			return name != "supersedes" && strings.ContainsRune("，、；", r)
		})...)
	}
	return r.Set(name, values)
}

func (r *reader) readMetadata(n *yaml.Node) error {
	r.upsert.Metadata = map[string]string{}
	return each(n, "metadata", func(key, value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode || distinctive(key.Value) {
			return at(key, fmt.Errorf("%.40q cannot be metadata, which has one plain value a key and sets no access", key.Value))
		}
		r.upsert.Metadata[key.Value] = value.Value
		return nil
	})
}

var sectionFields = append(slices.Clone(accessFields), sheet.Column{Name: "effective_to"})

func (r *reader) readSections(n *yaml.Node) error {
	if n.Kind != yaml.SequenceNode {
		return at(n, errors.New(`sections must be a list, each item starting with "- heading:"`))
	}
	for _, item := range n.Content {
		var section reader
		if err := section.read(item, "a section", sectionFields, "heading", "access"); err != nil {
			return err
		}
		u := section.Upsert("")
		r.upsert.Sections = append(r.upsert.Sections, &ambitv1.Section{Heading: u.Title, EffectiveTo: u.EffectiveTo, Access: u.Access})
	}
	return nil
}
