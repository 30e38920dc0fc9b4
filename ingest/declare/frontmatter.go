package declare

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ambit-rag/ambit/internal/sheet"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const ourKey = "ambit"

// Front is a text taken apart.
type Front struct {
	// Fields are what stands under the ambit key, or nil if there is none.
	Fields *ambitv1.Upsert
	// Title is the top-level title, which many tools share.
	Title string
	// Body is the text after the front matter.
	Body string
}

var (
	// Up to the end of the opening line, and from the start of the closing one.
	opening = regexp.MustCompile(`\A[\s\x{FEFF}]*(---|\+\+\+)[ \t]*(?:\r\n?|\n)`)
	closing = regexp.MustCompile(`(?:\A|[\r\n])(?:---|\.\.\.|\+\+\+)[ \t]*(?:\r\n?|\n|\z)`)
	// keyLine finds what was meant for a key, in YAML or TOML that need not be valid.
	keyLine = regexp.MustCompile(`^([\s\x{3000}\x{A0}-]*)["'\[{]*([\pL\pN_.\- ]{1,40}?)["']?\s*[:：=\]]\s*(.?)`)
	// ourKeyInFlow finds ours among others on one line, as in JSON.
	ourKeyInFlow = regexp.MustCompile(`(?i)[{,]\s*["']?` + ourKey + `["']?\s*[:：]\s*\{`)
)

// FrontMatter takes the front matter off the text of the document at a path.
func FrontMatter(file, text string) (front Front, err error) {
	open := opening.FindStringSubmatch(text)
	if open == nil {
		return Front{Body: text}, stray(top(text))
	}
	rest := text[len(open[0]):]
	end := closing.FindStringIndex(rest)
	switch {
	case end == nil: // there is no telling how far it was meant to reach
		return Front{Body: text}, stray(text)
	case end[0] > maxYAMLBytes:
		err = cmp.Or(unparsed(rest[:end[0]], errTooLong), errTooLong)
	default:
		// The lines before it keep the numbers in errors true to the file.
		block := strings.Repeat("\n", strings.Count(open[0], "\n")) + rest[:end[0]]
		front, err = readBlock(block, open[1] == "---", path.Dir(file))
	}
	if front.Body = rest[end[1]:]; errors.Is(err, errProse) {
		front = Front{Body: text}
	} else if err != nil {
		return Front{}, err
	}
	return front, stray(top(front.Body))
}

// top returns as much of a text as may have been meant for front matter.
func top(text string) string { return text[:min(len(text), 4096)] }

// errProse says that the lines between two rules are part of the text.
var errProse = errors.New("not front matter")

func readBlock(block string, isYAML bool, folder string) (front Front, err error) {
	root, err := parse(block)
	if errors.Is(err, errAliases) {
		return front, err
	} else if !isYAML {
		err = errors.New("write it as YAML, between two --- lines")
	} else if err == nil && root.Kind != yaml.MappingNode {
		err = errors.New(`its lines must read "key: value", with an ASCII colon and a space`)
	}
	if err != nil {
		return front, unparsed(block, err)
	}
	var fields reader
	ours := false
	err = each(root, "front matter", func(key, value *yaml.Node) error {
		switch name := sheet.Key(key.Value); {
		case name == ourKey:
			ours = true
			return fields.read(value, ourKey, allFields, "access", "metadata", "sections")
		case LooksLikeAccess(key.Value):
			return misplaced(key)
		case name == "title" && value.Kind == yaml.ScalarNode && !isNull(value):
			front.Title = strings.Join(strings.Fields(value.Value), " ")
		}
		return checkForeign(value)
	})
	if ours {
		front.Fields = fields.Upsert(folder)
	}
	return front, err
}

func misplaced(key *yaml.Node) error {
	return at(key, fmt.Errorf(`%.40q looks like one of Ambit's access keys: spell it right and indent it under a top-level "ambit:", or rename it`, key.Value))
}

// checkForeign looks for our keys among another tool's.
func checkForeign(n *yaml.Node) error {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && distinctive(child.Value) {
			return misplaced(child)
		}
		if err := checkForeign(child); err != nil {
			return err
		}
	}
	return nil
}

// unparsed judges a block that is no YAML mapping. It is our concern only if it has one of our keys.
func unparsed(block string, cause error) error {
	lines := splitLines(strings.TrimSpace(block))
	if slices.ContainsFunc(lines, func(line string) bool {
		m := keyLine.FindStringSubmatch(line)
		return sheet.Key(line) == ourKey || ourKeyInFlow.MatchString(line) ||
			(m != nil && (distinctive(m[2]) || (!strings.Contains(m[1], "-") && LooksLikeAccess(m[2]))))
	}) {
		return cause
	}
	if len(lines) > 0 && !keyLine.MatchString(lines[0]) {
		return errProse
	}
	return nil
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// stray refuses a text that has our keys outside front matter, as when a --- line is missing or mistyped.
// Examples in code blocks are left alone.
func stray(body string) error {
	fenced := false
	for _, line := range splitLines(body) {
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~") {
			fenced = !fenced
		}
		if fenced || !strings.ContainsAny(line, ":：") {
			continue
		}
		ours := strings.HasPrefix(line, "---") && strings.Contains(strings.ToLower(line), ourKey+":")
		if m := keyLine.FindStringSubmatch(line); m != nil && len(m[1]) < len("    ") && !strings.Contains(m[1], "-") {
			ours = ours || (sheet.Key(m[2]) == ourKey && (m[3] == "" || m[3] == "{")) ||
				(strings.Contains(m[2], "_") && named(accessFields, m[2]) != "")
		}
		if ours {
			return fmt.Errorf("%.40q stands outside it: put it at the very top of the file, between two lines of exactly ---", line)
		}
	}
	return nil
}
