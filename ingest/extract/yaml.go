package extract

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ambit-rag/ambit/internal/filelimit"
	"github.com/ambit-rag/ambit/internal/protoyaml"
)

// readYAML gives the file's document as JSON, or an array if it has several. It works on syntax nodes, to keep the
// order of keys and the spelling of values (007, 1.10, dates), and to bound what aliases expand to.
func readYAML(text string) (Document, error) {
	if err := filelimit.CheckYAML(text); err != nil {
		return Document{}, err
	}
	c := yamlConverter{allowed: min(max(filelimit.RatioFloor, 10*len(text)), filelimit.TextBytes)}
	var documents [][]byte
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF) && len(documents) > 1:
			return Document{Data: slices.Concat([]byte("["), bytes.Join(documents, []byte(",")), []byte("]"))}, nil
		case errors.Is(err, io.EOF):
			return Document{Data: slices.Concat(documents...)}, nil
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return Document{}, filelimit.ErrDepth
		case err != nil:
			return Document{}, fmt.Errorf("the file is not valid YAML: %w", protoyaml.ExplainSyntax(text, err))
		}
		if root.Content[0].Tag != "!!null" {
			document, err := c.value(nil, root.Content[0], 0)
			if err != nil {
				return Document{}, err
			}
			documents = append(documents, document)
		}
	}
}

type yamlConverter struct{ allowed, spent int }

// visit charges for a node and follows it if it is an alias.
func (c *yamlConverter) visit(n *yaml.Node, depth int) (*yaml.Node, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if c.spent += len(n.Value) + 4; c.spent > c.allowed {
		return nil, filelimit.Over("its aliases expand to more than %d MiB", c.allowed>>20)
	}
	if n.Kind != yaml.ScalarNode && depth >= filelimit.Depth {
		return nil, filelimit.ErrDepth
	}
	return n, nil
}

func (c *yamlConverter) value(out []byte, n *yaml.Node, depth int) ([]byte, error) {
	n, err := c.visit(n, depth)
	switch {
	case err != nil:
		return nil, err
	case n.Kind == yaml.MappingNode:
		out, err = c.members(append(out, '{'), n, map[string]bool{}, depth)
		return closed(out, '}'), err
	case n.Kind == yaml.SequenceNode:
		out = append(out, '[')
		for _, element := range n.Content {
			if out, err = c.value(out, element, depth+1); err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return closed(out, ']'), nil
	case n.Tag == "!!null":
		return append(out, "null"...), nil
	case n.Tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		return append(out, strings.ToLower(n.Value)...), nil
	case n.Tag == "!!int", n.Tag == "!!float":
		return appendValue(out, n.Value), nil
	}
	return appendString(out, n.Value), nil
}

// members appends the members of a mapping that are not yet taken, then those that it merges in with <<.
func (c *yamlConverter) members(out []byte, mapping *yaml.Node, taken map[string]bool, depth int) ([]byte, error) {
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := c.visit(pair[0], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case key.Tag == "!!merge":
			merged = append(merged, pair[1])
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d has a list or mapping as a key: put quotation marks around it", key.Line)
		case own[key.Value]:
			return nil, fmt.Errorf("line %d repeats a key: keep one of the two", key.Line)
		case !taken[key.Value]:
			own[key.Value], taken[key.Value] = true, true
			if out, err = c.value(append(appendString(out, key.Value), ':'), pair[1], depth+1); err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
	}
	for _, source := range merged {
		n, err := c.visit(source, depth+1)
		if err != nil {
			return nil, err
		}
		if n.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d merges something that is not a mapping", source.Line)
		}
		if out, err = c.members(out, n, taken, depth+1); err != nil {
			return nil, err
		}
	}
	return out, nil
}
