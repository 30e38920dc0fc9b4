// Package filelimit holds the limits on a user's file, and the refusals that all of its readers share.
package filelimit

import (
	"errors"
	"fmt"
	"time"
	"unicode"
)

// Limits on one file. docs/limits.md lists them for users.
const (
	// Bytes bounds the file itself.
	Bytes = 64 << 20
	// TextBytes bounds the text or data that comes out of it.
	TextBytes = 128 << 20
	// Duration bounds the time spent reading it.
	Duration = 3 * time.Minute
	// Depth bounds the nesting of JSON and YAML.
	Depth = 100
	// MarkupDepth bounds the nesting of Office XML.
	MarkupDepth = 256
	// Token bounds one tag, or one run of text, in HTML and Office XML.
	Token = 8 << 20
	// Nodes bounds the elements and attributes of markup that are in memory at once.
	Nodes = 2_000_000
	// UnpackedBytes bounds the XML read from an Office file. Pictures are never unpacked.
	UnpackedBytes = 256 << 20
	// Ratio bounds the compression of an Office file's parts that are larger than RatioFloor.
	Ratio      = 300
	RatioFloor = 16 << 20
	// Parts bounds the entries of an Office file.
	Parts = 20_000
	// Cells bounds the cells of all tables, counting in each row the empty ones before its last.
	Cells = 5_000_000
	// Records bounds the rows of all tables, and the objects and arrays of JSON and YAML.
	Records = 1_000_000
	// Pages bounds a PDF, and PDFMemory the reader that it runs in.
	Pages     = 10_000
	PDFMemory = 512 << 20
	// PageTime bounds the CPU time to open a PDF or to read one page, with a second more for each MiB of the file.
	PageTime = 5 * time.Second
	// MailParts bounds the parts of a mail, and MailDepth the mails attached one inside another.
	MailParts = 500
	MailDepth = 10
	// MailGroups bounds its multipart groups, and MailLines its lines.
	MailGroups = 100
	MailLines  = 2_000_000
)

// Causes that callers may tell apart with errors.Is.
var (
	ErrLimit     = errors.New("the file is over a limit")
	ErrEncrypted = errors.New("the file is encrypted: save a copy without a password")
	ErrDamaged   = errors.New("the file is damaged or not what its extension says: open it and save it again")
)

// The limits that several readers meet.
var (
	ErrBytes     = Over("it is larger than %d MiB", Bytes>>20)
	ErrTextBytes = Over("it expands to more than %d MiB of text", TextBytes>>20)
	ErrDepth     = Over("it nests more than %d levels deep", Depth)
	ErrToken     = Over("it has a tag or a run of text longer than %d MiB", Token>>20)
	ErrNodes     = Over("it holds more than %d elements in one piece", Nodes)
	ErrRecords   = Over("it has more than %d rows or records", Records)
	ErrCells     = Over("it has more than %d cells", Cells)
)

// Over returns an ErrLimit that names the limit.
func Over(format string, args ...any) error {
	return fmt.Errorf("%w: %s; split or simplify it", ErrLimit, fmt.Sprintf(format, args...))
}

// CheckYAML counts the marks that can start a value, since the parser holds all of a document before it can be counted.
func CheckYAML(text string) error {
	values, last := 0, ' '
	for _, r := range text {
		if r == ':' || r == ',' || r == '?' || r == '[' || last == '-' && unicode.IsSpace(r) {
			values++
		}
		last = r
	}
	if values > Nodes/2 {
		return Over("it holds more than %d values", Nodes/2)
	}
	return nil
}
