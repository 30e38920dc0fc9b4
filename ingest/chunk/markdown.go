package chunk

import (
	"regexp"
	"strings"
)

// Markdown cuts Markdown or plain text. A chunk holds text of one section only, as written but for HTML comments.
// A section's first chunk starts with its heading, after those of any parents that have no text of their own.
func Markdown(text string) []Chunk {
	var o outline
	for b := range blocks(strings.TrimPrefix(text, "\uFEFF")) {
		if b.kind == heading && len(o.chunks) < MaxApart {
			o.open(b)
		} else if strings.TrimSpace(b.text) != "" {
			o.add(b)
		}
	}
	o.close()
	return o.chunks
}

// maxLead is the most that heading lines may cost and still be kept with the text below them.
const maxLead = budget / 4

// outline collects the chunks of one section after another.
type outline struct {
	chunks []Chunk
	trail  []block // the open headings
	lead   piece   // heading lines waiting for the section's first chunk
	body   []piece
}

func (o *outline) open(h block) {
	if n := len(o.trail); len(o.body) > 0 || n > 0 && o.trail[n-1].level >= h.level {
		o.close()
	}
	for n := len(o.trail); n > 0 && o.trail[n-1].level >= h.level; n-- {
		o.trail = o.trail[:n-1]
	}
	h.title = plainTitle(h.title)
	o.trail = append(o.trail, h)
	if c := o.lead.cost + cost(h.text); c <= maxLead {
		o.lead = piece{o.lead.text + h.text, c}
	} else {
		o.add(h)
	}
}

func (o *outline) add(b block) {
	room := budget - o.lead.cost
	switch b.kind {
	case table:
		_, rest, _ := strings.Cut(b.text, "\n")
		_, rows, _ := strings.Cut(rest, "\n")
		header := b.text[:len(b.text)-len(rows)]
		o.body = gather(o.body, fitUnder(header, rows, room, lined), room)
	case code:
		o.body = gather(o.body, fit(b.text, room, lined), room)
	default:
		o.body = gather(o.body, fit(b.text, room, prose), room)
	}
}

func (o *outline) close() {
	var headings []string
	for _, h := range o.trail {
		if h.title != "" {
			headings = append(headings, h.title)
		}
	}
	pieces := pack(o.body, budget-o.lead.cost)
	if len(pieces) == 0 {
		pieces = append(pieces, piece{})
	}
	pieces[0].text = o.lead.text + pieces[0].text
	o.chunks = appendChunks(o.chunks, pieces, headings, strings.Join(headings, " > "))
	o.lead, o.body = piece{}, pieces[:0]
}

func appendChunks(chunks []Chunk, pieces []piece, headings []string, locator string) []Chunk {
	for _, p := range pieces {
		if text := strings.TrimSpace(p.text); text != "" {
			chunks = append(chunks, Chunk{Text: text, Headings: headings, Locator: locator})
		}
	}
	return chunks
}

// markup matches what a reader of a heading does not see; the groups hold what they do.
var markup = regexp.MustCompile(`\\([[:punct:]])|!?\[([^\]]*)\]\([^)]*\)|` + "`([^`]*)`" +
	`|\*+([^*\s][^*]*)\*+|\b_+([^_]+)_+\b|\{#[^}]*\}|</?(?:a|span|b|i|em|strong|code|img|br|sup|small|font)\b[^>]*>`)

// plainTitle returns a heading as a reader sees it.
func plainTitle(title string) string {
	title = clip(title)
	for range 2 { // a link may hold emphasis, and emphasis a link
		if strings.ContainsAny(title, "\\[`*_{<") {
			title = markup.ReplaceAllString(title, "$1$2$3$4$5")
		}
	}
	return strings.Join(strings.Fields(title), " ")
}

func clip(label string) string {
	if len(label) <= maxLabel {
		return label
	}
	return strings.ToValidUTF8(label[:maxLabel], "")
}
