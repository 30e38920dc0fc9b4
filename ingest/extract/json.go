package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

func isJSONContainer(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

func readJSON(text string) (Document, error) {
	if strings.TrimSpace(text) == "" {
		return Document{}, nil
	}
	var out bytes.Buffer
	if err := appendJSON(&out, text, 1); err != nil {
		return Document{}, err
	}
	return Document{Data: out.Bytes()}, nil
}

// readJSONLines reads one value from each line that is not blank, as an array.
func readJSONLines(text string) (Document, error) {
	if first, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); !json.Valid([]byte(first)) && isJSONContainer(text) {
		return readJSON(text) // ordinary JSON under this extension
	}
	var out bytes.Buffer
	number, separator := 0, byte('[')
	for line := range strings.Lines(lineEnds.Replace(text)) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		out.WriteByte(separator)
		separator = ','
		if err := appendJSON(&out, strings.TrimSpace(line), number); err != nil {
			return Document{}, err
		}
	}
	if out.Len() == 0 {
		return Document{}, nil
	}
	return Document{Data: append(out.Bytes(), ']')}, nil
}

// appendJSON checks and compacts one value that starts on the given line of its file.
func appendJSON(out *bytes.Buffer, text string, line int) error {
	source := []byte(text)
	err := json.Compact(out, source)
	if err == nil {
		return nil
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return filelimit.ErrDepth
	}
	var syntax *json.SyntaxError // only Unmarshal says where
	if errors.As(json.Unmarshal(source, new(json.RawMessage)), &syntax) {
		line += strings.Count(text[:max(0, syntax.Offset-1)], "\n")
	}
	return fmt.Errorf("line %d is not valid JSON: %w", line, err)
}

// checkData holds compact JSON to the limits, and turns each escaped NUL into a space in place. Chunks repeat the
// keys above each value, so those count as text too.
func checkData(data []byte) error {
	paths := []int{0} // for each open container, the length of its path
	values, containers, repeated, stringStart, key, quoted := 0, 0, 0, 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			if quoted = !quoted; quoted {
				stringStart = i
			}
		case c == '\\':
			if bytes.HasPrefix(data[i:], []byte(`\u0000`)) {
				data[i+4] = '2'
			}
			i++
		case quoted:
		case c == ':':
			key = i - stringStart
		case c == ',':
			values, repeated, key = values+1, repeated+paths[len(paths)-1], 0
		case c == '[' || c == '{':
			paths, containers, key = append(paths, paths[len(paths)-1]+key+1), containers+1, 0
			if len(paths) > filelimit.Depth+1 {
				return filelimit.ErrDepth
			}
		case c == ']' || c == '}':
			paths = paths[:len(paths)-1]
		}
	}
	switch {
	case values > filelimit.Cells:
		return filelimit.Over("it holds more than %d values", filelimit.Cells)
	case containers > filelimit.Records:
		return filelimit.ErrRecords
	case repeated > filelimit.TextBytes:
		return filelimit.ErrTextBytes
	}
	return nil
}

// appendString appends text as a JSON string.
func appendString(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
	}) {
		return append(append(append(out, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(clean(text))
	return append(out, quoted...)
}

// plainNumber reports whether text is a number that survives as a float, unlike an id, a code with leading zeros or a
// phone number.
func plainNumber(text string) bool {
	digits := func(s string) bool {
		return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	}
	whole, fraction, split := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return digits(whole) && len(whole) <= 15 && (whole[0] != '0' || whole == "0") && (!split || digits(fraction))
}

// appendValue appends text as a number, in its own spelling, if it is one.
func appendValue(out []byte, text string) []byte {
	if plainNumber(text) {
		return append(out, text...)
	}
	return appendString(out, text)
}
