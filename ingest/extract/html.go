package extract

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/ambit-rag/ambit/internal/decode"
	"github.com/ambit-rag/ambit/internal/filelimit"
)

func readHTMLBytes(_ context.Context, data []byte) (Document, error) {
	text, err := decode.HTML(data)
	if err != nil {
		return Document{}, err
	}
	return readHTML(text)
}

// readHTML keeps all that a reader of the page sees, but for its menus and controls.
func readHTML(text string) (Document, error) {
	text, err := withoutFormatting(text)
	if err != nil {
		return Document{}, err
	}
	root, err := html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil { // reading a string can fail in no other way
		return Document{}, filelimit.Over("its HTML nests more than 512 levels deep")
	}
	page := flow{out: newMarkdown()}
	page.children(root)
	page.flush()
	doc := Document{Sections: []Section{{Markdown: page.out.String()}}}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == "title" && n.Namespace == "" && n.FirstChild != nil {
			doc.Title = n.FirstChild.Data
			break
		}
	}
	return doc, page.out.err()
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	unreadTags = set("head title script style template nav select datalist iframe noembed noframes rt rp")
	blockTags  = set("address article aside blockquote button caption center dd details dialog div dl dt fieldset " +
		"figcaption figure footer form header hr legend main menu p section summary td text th tr ul")
)

// unread reports whether a node that is not text is passed over. Scripts often hide a whole page until it has loaded.
func unread(n *html.Node) bool {
	return n.Type != html.ElementNode || unreadTags[n.Data] || hidden(n.Attr) && n.Data != "body" && n.Data != "html"
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// flow turns elements into blocks.
type flow struct {
	out    *markdown
	text   strings.Builder // of the open paragraph, in which only <br> is a line break
	marker string          // for the next paragraph, which starts a list item
}

func (f *flow) flush() {
	lines := strings.Split(f.text.String(), "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
		f.out.paragraph(f.marker + text)
		f.marker = ""
	}
	f.text.Reset()
}

// blocks returns the content of an element by itself.
func (f *flow) blocks(n *html.Node) []string {
	inner := flow{out: f.out.nested()}
	inner.children(n)
	inner.flush()
	return inner.out.blocks
}

// sourceBreak matches a line break in the source between Chinese characters, which is not a space.
var sourceBreak = regexp.MustCompile(`([\p{Han}，。、；：])[ \t]*\n\s*(\p{Han})`)

func (f *flow) children(parent *html.Node) {
	item := max(1, number(attribute(parent, "start")))
	for n := range parent.ChildNodes() {
		switch name := n.Data; {
		case n.Type == html.TextNode:
			text := n.Data
			if strings.Contains(text, "\n") && strings.ContainsFunc(text, unspaced) {
				text = sourceBreak.ReplaceAllString(text, "$1$2")
			}
			f.text.WriteString(strings.ReplaceAll(text, "\n", " "))
		case unread(n):
		case name == "br":
			f.text.WriteByte('\n')
		case name == "img":
			f.text.WriteString(" " + oneLine(attribute(n, "alt")) + " ")
		case name == "del":
			f.text.WriteString("~~")
			f.children(n)
			f.text.WriteString("~~")
		case len(name) == 2 && name[0] == 'h' && '1' <= name[1] && name[1] <= '6':
			f.flush()
			f.out.heading(int(name[1]-'0'), strings.TrimRight(strings.Join(f.blocks(n), " "), "¶"))
		case name == "pre":
			f.flush()
			f.code(n)
		case name == "table":
			f.flush()
			f.table(n)
		case name == "li":
			f.flush()
			if f.marker = "- "; parent.Data == "ol" {
				f.marker = strconv.Itoa(item) + ". "
				item++
			}
			f.children(n)
			f.flush()
			f.marker = ""
		case blockTags[name], name == "ol":
			f.flush()
			f.children(n)
			f.flush()
		default:
			f.children(n)
		}
	}
}

func verbatim(b *strings.Builder, parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			b.WriteString(n.Data)
		case unread(n):
		case n.Data == "br":
			b.WriteByte('\n')
		default:
			verbatim(b, n)
		}
	}
}

func (f *flow) code(pre *html.Node) {
	var b strings.Builder
	verbatim(&b, pre)
	text, fence := strings.Trim(b.String(), "\n"), "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	if strings.TrimSpace(text) != "" {
		f.out.add(fence + "\n" + text + "\n" + fence)
	}
}
