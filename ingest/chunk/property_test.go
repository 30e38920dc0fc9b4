package chunk

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func paragraphOf(r *rand.Rand, sentences int) string {
	var b strings.Builder
	words, gap, stop := strings.Fields("refund order the invoice of customer days must be paid within Acme 30 SKU-17"), " ", ". "
	if r.IntN(2) == 0 {
		words, gap, stop = strings.Fields("退款 订单 的 发票 客户 需要 七天 之内 ， 支付 30 规定"), "", "。"
	}
	for range sentences {
		for range 4 + r.IntN(20) {
			b.WriteString(gap + words[r.IntN(len(words))])
		}
		b.WriteString(stop)
	}
	return strings.TrimSpace(b.String())
}

// within checks that chunks fit the window and hold every character of text, in order.
func within(t *testing.T, chunks []Chunk, text string) {
	t.Helper()
	rest := []rune(strings.Join(strings.Fields(strings.TrimPrefix(text, "\uFEFF")), ""))
	for _, c := range chunks {
		if c.Text == "" || cost(c.Text) > budget+token || !utf8.ValidString(c.Text+c.Locator) {
			t.Fatalf("a chunk costs %d: %q", cost(c.Text), c.Text)
		}
		for _, r := range c.Text {
			if len(rest) > 0 && !unicode.IsSpace(r) && r == rest[0] {
				rest = rest[1:]
			}
		}
	}
	if len(rest) > 0 {
		t.Fatalf("lost from %.60q", string(rest))
	}
}

func TestNothingIsLostAndEverythingFits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	marks := []string{"\n", "\n\n", "\r\n", "\n# ", "\n### ", "\n```\n", "\n- ", "\n1. ", "\n> ", "\n    ", "\n===\n", "\n---\n", "|", "\na|b\n-|-\n", "😀", "A1", " "}
	for range 200 {
		var b strings.Builder
		for range r.IntN(30) {
			b.WriteString(strings.Repeat(marks[r.IntN(len(marks))], 1+r.IntN(2)*r.IntN(2)*r.IntN(400)))
			b.WriteString(paragraphOf(r, r.IntN(2)*r.IntN(40)))
		}
		within(t, Markdown(b.String()), b.String())
	}
}

func TestDataLosesNoValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var leaves []string
		var grow func(depth int) any
		grow = func(depth int) any {
			members, object := make([]any, r.IntN(5)), map[string]any{}
			if depth == 0 || r.IntN(4) == 0 {
				leaves = append(leaves, fmt.Sprintf("<%d>", len(leaves)))
				return leaves[len(leaves)-1] + " " + paragraphOf(r, r.IntN(2)*r.IntN(30))
			}
			for i := range members {
				members[i] = grow(depth - 1)
				object[fmt.Sprint("key", i)] = members[i]
			}
			return []any{members, object}[r.IntN(2)]
		}
		document, _ := json.Marshal(grow(4))
		chunks := Data(document)
		within(t, chunks, "")
		all := fmt.Sprint(chunks)
		for _, leaf := range leaves {
			if strings.Count(all, leaf) != 1 {
				t.Fatalf("%s appears %d times", leaf, strings.Count(all, leaf))
			}
		}
	}
}

func TestTheRowsOfAHugeTableShareChunks(t *testing.T) {
	var document, want strings.Builder
	for i := range MaxApart + 70_000 {
		fmt.Fprintf(&document, `{"id":%d,"cost":null},`, i)
		fmt.Fprintf(&want, "id: %d\n\n", i)
	}
	chunks := Data([]byte(`{"empty":[],"East":[` + document.String() + `null],"West":[{"id":"last"}]}`))
	last := chunks[len(chunks)-1]
	if last.Text != "id: last" || last.Locator != "/West/0" || !slices.Equal(last.Headings, []string{"West"}) || len(chunks) > MaxApart+2000 {
		t.Fatalf("%d chunks end in %v", len(chunks), last)
	}
	within(t, chunks, "")
	var got strings.Builder
	for _, c := range chunks[:len(chunks)-1] {
		if first, _, _ := strings.Cut(c.Text, "\n"); c.Locator != "/East/"+first[len("id: "):] {
			t.Fatalf("%s starts with %s", c.Locator, first)
		}
		got.WriteString(c.Text + "\n\n")
	}
	if got.String() != want.String() {
		t.Error("rows are lost, repeated or out of order")
	}
}

// The manual has about 200 pages. Without headings, only the cuts themselves can keep an edit local.
func TestAnEditChangesOnlyTheChunksAroundIt(t *testing.T) {
	for _, headings := range []bool{true, false} {
		r := rand.New(rand.NewPCG(3, 4))
		blocks := make([]string, 1500)
		for i := range blocks {
			if blocks[i] = paragraphOf(r, 1+r.IntN(8)); headings && i%25 == 0 {
				blocks[i] = fmt.Sprint("## Section ", i)
			}
		}
		before := map[string]bool{}
		for _, c := range Markdown(strings.Join(blocks, "\n\n")) {
			before[c.Locator+c.Text] = true
		}
		const edits = 30
		total := 0
		for edit := range edits {
			at, changed := r.IntN(len(blocks)/25)*25+1+r.IntN(24), 0
			replacement := [][]string{{}, {paragraphOf(r, 5)}, {blocks[at], paragraphOf(r, 3)}}[edit%3]
			for _, c := range Markdown(strings.Join(slices.Concat(blocks[:at], replacement, blocks[at+1:]), "\n\n")) {
				if !before[c.Locator+c.Text] {
					changed++
				}
			}
			if total += changed; changed > 5 {
				t.Errorf("headings %v: editing paragraph %d changed %d of %d chunks", headings, at, changed, len(before))
			}
		}
		if total == 0 || total > 2*edits {
			t.Errorf("headings %v: %d edits changed %d chunks", headings, edits, total)
		}
		t.Logf("headings %v: %d edits changed %d of %d chunks", headings, edits, total, len(before))
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("# A\ntext\n\n- ```\n  x\n\na|b\n-|-\n1|2\n\n退款。\n===\n", uint8(1))
	f.Add("aaaaaaaa", uint8(200))
	f.Add("Dr. Li said, “好！” ", uint8(200))
	f.Fuzz(func(t *testing.T, unit string, times uint8) {
		text := strings.Repeat(strings.ToValidUTF8(unit[:min(len(unit), 300)], ""), int(times))
		chunks := Markdown(text)
		if strings.Contains(text, "<!--") {
			text = ""
		}
		within(t, chunks, text)
	})
}

func FuzzData(f *testing.F) {
	f.Add(`{"a":[{"b":"\u9000\\"},null,[1,2e3]],"":{"c":true}}`)
	f.Fuzz(func(t *testing.T, document string) {
		document = strings.ToValidUTF8(document, "")
		within(t, Data([]byte(document)), "")
		if !json.Valid([]byte(document)) || len(document) > 1000 {
			return
		}
		// A record gives the same chunks in a large table, which is read twice, as in a small one.
		alone := Data([]byte("[{}," + `{"r":` + document + "}]"))
		among := Data([]byte("[{}," + `{"r":` + document + `},["` + strings.Repeat("word ", neverFits/4) + `"]]`))
		if len(among) <= len(alone) || fmt.Sprint(alone) != fmt.Sprint(among[:len(alone)]) {
			t.Errorf("got %v alone, and %.300v among others", alone, among)
		}
	})
}

// Search goes by chunks and the data tools by stretches, so both must put a word in the same section.
func FuzzStretches(f *testing.F) {
	f.Add("# A\n## *B*\n```\n# no\n```\nC\n---\n- x\n\n  ", "\n\n# D")
	f.Fuzz(func(t *testing.T, before, after string) {
		const word = "QZQ"
		text := strings.ToValidUTF8(before+word+after, "")
		if strings.Count(text, word) > 1 {
			return
		}
		var joined string
		var want []string
		for _, s := range Stretches(text) {
			if joined += s.Text; strings.Contains(s.Text, word) {
				want = slices.DeleteFunc(slices.Clone(s.Headings), func(h string) bool { return h == "" })
			}
		}
		if joined != strings.TrimPrefix(text, "\uFEFF") {
			t.Fatalf("%q became %q", text, joined)
		}
		for _, c := range Markdown(text) {
			// A heading with no text of its own opens the chunk of the one beneath it.
			if strings.Contains(c.Text, word) && !slices.Equal(c.Headings[:min(len(want), len(c.Headings))], want) {
				t.Errorf("%q puts it under %q, and its stretch under %q", text, c.Headings, want)
			}
		}
	})
}
