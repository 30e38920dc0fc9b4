// Package terminal lays out text for people, and keeps text that others wrote from controlling their terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Safe replaces control characters, and those that reorder text, with U+FFFD. It keeps line feeds and tabs.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line is Safe for text that must stay on one line.
func Line(text string) string { return strings.Join(strings.Fields(Safe(text)), " ") }

// Style is a look for text. The zero Style is plain.
type Style string

// The styles are SGR parameters.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Styled is an argument of Printf that is shown in a style.
type Styled struct {
	style Style
	text  string
}

// Of returns the text in this style.
func (s Style) Of(text string) Styled { return Styled{s, text} }

// Printer writes for people. Nothing that it is given as an argument or a cell can control the terminal.
type Printer struct {
	io.Writer
	// Interactive says that a person is watching, so a progress bar is welcome.
	Interactive bool
	colour      bool
	width       int
}

// New returns a printer that uses colour on a terminal, unless NO_COLOR is set.
func New(w io.Writer) *Printer {
	p := &Printer{Writer: w, width: 100}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.Interactive = true
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && takesEscapes(file)
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width >= 40 {
			p.width = min(p.width, width)
		}
	}
	return p
}

// Printf writes with each string, error and Styled argument made Safe.
func (p *Printer) Printf(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			safe[i] = Safe(arg)
		case error:
			safe[i] = Safe(arg.Error())
		case Styled:
			safe[i] = p.paint(arg.style, Safe(arg.text))
		default:
			safe[i] = arg
		}
	}
	_, _ = fmt.Fprintf(p, format, safe...)
}

func (p *Printer) paint(style Style, text string) string {
	if !p.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Table writes rows in columns, under a header if there is one. A column that is empty in every row is left out.
func (p *Printer) Table(header []string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(Line(cell)))
		}
	}
	for i, width := range widths {
		if width > 0 && i < len(header) {
			widths[i] = max(width, uniseg.StringWidth(header[i]))
		}
	}
	write := func(style Style, row []string) {
		var line strings.Builder
		for i, cell := range row {
			if cell = Line(cell); i < len(widths) && widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
			}
		}
		p.Printf("%s\n", style.Of(strings.TrimRight(line.String(), " ")))
	}
	if len(header) > 0 && len(rows) > 0 {
		write(Dim, header)
	}
	for _, row := range rows {
		write("", row)
	}
}

// Paragraph writes text after an indent, broken where its language allows so that it fits the width.
func (p *Printer) Paragraph(indent string, style Style, text string) {
	for rest := range strings.Lines(strings.ReplaceAll(Safe(text), "\t", "    ")) {
		var line, word string
		for state := -1; rest != ""; line += word {
			word, rest, _, state = uniseg.FirstLineSegmentInString(rest, state)
			if line != "" && uniseg.StringWidth(indent+line+strings.TrimSpace(word)) > p.width {
				p.Printf("%s%s\n", indent, style.Of(strings.TrimRight(line, " ")))
				line = ""
			}
		}
		if line = strings.TrimRight(line, " \n"); line != "" {
			p.Printf("%s%s\n", indent, style.Of(line))
		}
	}
}
