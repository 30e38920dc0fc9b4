// Package decode turns the bytes of a text file into text.
package decode

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
)

// ErrNotText means that the bytes are binary, or in no encoding that could be recognised.
var ErrNotText = errors.New("the file is not text in a known encoding, or holds a NUL byte: save it as UTF-8")

// Text returns data as valid UTF-8 without a byte order mark or NUL.
func Text(data []byte) (string, error) {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return strings.TrimPrefix(string(data), "\uFEFF"), nil
	}
	best, err := chardet.NewTextDetector().DetectBest(data)
	if err != nil {
		return "", ErrNotText
	}
	name := strings.Replace(best.Charset, "GB-", "GB", 1)
	if !strings.HasPrefix(name, "UTF") && !slices.Contains(eastAsian, name) || best.Confidence <= tooShortToTell {
		if mostlyGB2312(data) {
			name = "GB18030"
		}
	}
	encoding, _ := charset.Lookup(name)
	if encoding == nil {
		return "", ErrNotText
	}
	text, err := encoding.NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsAny(text, "\x00\uFFFD") {
		return "", ErrNotText
	}
	return strings.TrimPrefix(string(text), "\uFEFF"), nil
}

// HTML is Text for a web page, which may declare its encoding.
func HTML(data []byte) (string, error) {
	if encoding, name, _ := charset.DetermineEncoding(data, ""); !utf8.Valid(data) && name != "windows-1252" && name != "utf-8" {
		text, err := encoding.NewDecoder().Bytes(data)
		return strings.TrimPrefix(string(text), "\uFEFF"), err
	}
	return Text(data)
}

var eastAsian = []string{"Big5", "EUC-JP", "EUC-KR", "Shift_JIS"}

// tooShortToTell is the confidence that the detector gives every East Asian encoding for ten characters or fewer.
const tooShortToTell = 10

// mostlyGB2312 reports whether the bytes above ASCII pair up as everyday Chinese. The detector reads a few Chinese
// names in an English table as Latin letters, and a garbled group would match nobody in a deny list.
func mostlyGB2312(data []byte) bool {
	letter := func(i int) bool { return 0 <= i && i < len(data) && 'a' <= data[i]|0x20 && data[i]|0x20 <= 'z' }
	common, other := 0, 0
	for i := 0; i < len(data); i++ {
		if data[i] < utf8.RuneSelf {
			continue
		}
		if i++; i == len(data) || data[i] < '@' {
			return false
		}
		if data[i-1] >= 0xA1 && data[i] >= 0xA1 && (!letter(i-2) || !letter(i+1)) {
			common++
		} else {
			other++
		}
	}
	return common > 2*other
}
