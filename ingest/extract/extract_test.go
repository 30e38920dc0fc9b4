package extract_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
)

// The files in testdata were saved by LibreOffice, python-pptx and ReportLab.
func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// read returns all of a document as one string.
func read(t *testing.T, name, data string) string {
	t.Helper()
	doc, err := extract.File(t.Context(), name, []byte(data))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	text := string(doc.Data)
	if doc.Title != "" {
		text += "title: " + doc.Title + "\n"
	}
	for _, s := range doc.Sections {
		text += fmt.Sprintf("<%s>\n%s\n", s.Locator, s.Markdown)
	}
	for _, warning := range doc.Warnings {
		text += "warning: " + warning + "\n"
	}
	return text
}

func expect(t *testing.T, got string, present, absent []string) {
	t.Helper()
	for _, phrase := range present {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, got)
		}
	}
	for _, phrase := range absent {
		if strings.Contains(got, phrase) {
			t.Errorf("%q is in:\n%s", phrase, got)
		}
	}
}

func TestDOCX(t *testing.T) {
	got := read(t, "Policy.DOCX", fixture(t, "policy.docx"))
	expect(t, got, []string{
		"title: Refund policy\n",
		"# Deadlines\n\nRefunds take seven days.\n\nNote: Working days only.\n\nThe fee is ~~ten~~ five yuan.\n\nKeep the receipt.\n\n\\# of",
		"第一条 适用范围\n\n(a) online\n\n(b) in shops\n\n第二条 例外",
		"| Region | Item | Days |\n|---|---|---|\n| East | Books | 7 |\n| East | Food: never |  |",
		"<header and footer>\nAcme policy AP-17\n",
	}, []string{"thirty", "Hidden remark", "Ask legal", "Page 1", "<!--"})
}

func TestPPTX(t *testing.T) {
	expect(t, read(t, "a.pptx", fixture(t, "training.pptx")), []string{
		"title: Returns training\n<slide 1>\n# Returns training\n\nFor new staff\n\nNotes: Mention the hotline.\n<slide 3>\n# Figures",
		"| East | Books |\n| East | Food |", "|  | Q1 | Q2 |\n|---|---|---|\n| Refunds | 12 | 9 |", "组合里的文字",
	}, []string{"Old rules"})
}

func TestPDF(t *testing.T) {
	expect(t, read(t, "a.pdf", fixture(t, "policy.pdf")), []string{
		"<page 1>\n", "Region Item Days\nEast Books 7\n",
		"客户需要先把纸质发票寄回财务部门，财务部门确认作废之后才可以提交退款申请，退款将在七个工作日之内按照原来的支付渠道退回客户账户，逾期未到账",
		"refunded only after the finance office has received the paper invoice and confirmed in writing that it is void",
	}, []string{"warning"})
	expect(t, read(t, "a.pdf", fixture(t, "form.pdf")), []string{"Customer:", "Globex"}, nil)
	expect(t, read(t, "a.pdf", extracttest.PDF("", "BT /F 12 Tf 9 99 Td (The whole re-) Tj 0 -14 Td (fund is paid.) Tj ET")),
		[]string{"<page 2>\nThe whole refund is paid.", "warning: 1 of 2 pages have no text layer, the first being page 1"}, nil)
}

func TestHTML(t *testing.T) {
	const page = `<html><head><meta charset="big5"><title>退款 &amp; 發票</title><style>p{}</style></head><body>
		<nav>Home</nav><h2>Time<a href="#t">¶</a></h2><p>Se<b>ven</b>
		days, <s>not ten</s><br># 3<a hidden>secret</a><span style="display: none">secret</span><!-- secret --><script>secret()</script>
		<p>訂單已經
		開了<ol start=4><li><p>Ask</li><li>Wait</ol><pre>  a` + "```" + `
  b</pre><table><tr><td><h3>Layout</h3><table><caption>Fees</caption><tr><th>Region<th>Item<th>
		<tr><td rowspan=2>East<td>a|b<td><tr><td>Food</table></table>`
	encoded, _ := traditionalchinese.Big5.NewEncoder().String(strings.ReplaceAll(page, "¶", "&para;"))
	want := "title: 退款 & 發票\n<>\n## Time\n\nSeven days, ~~not ten~~\n\\# 3\n\n訂單已經開了\n\n4. Ask\n\n5. Wait\n\n" +
		"``````\n  a```\n  b\n``````\n\n### Layout\n\nFees\n\n| Region | Item |\n|---|---|\n| East | a\\|b |\n| East | Food |\n"
	if got := read(t, "a.html", encoded); got != want {
		t.Errorf("got %q", got)
	}
}

func TestStructuredFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "\uFEFF{\r\n \"b\": 1.10, \"a\": [\"x\\u0000y\"]}", `{"b":1.10,"a":["x\u0020y"]}`},
		{"a.jsonl", "{\"a\": 1}\r\n\r\n[2]", `[{"a":1},[2]]`},
		{"a.jsonl", "[\n1,\n2]", `[1,2]`},
		{"a.md", "# A\r\rb\r\n", "<>\n# A\n\nb\n\n"},
		{"a.yaml", "z: 007\nv: 1.10\non: 2026-08-01\nno: [no, True, ~, '5']", `{"z":"007","v":1.10,"on":"2026-08-01","no":["no",true,null,"5"]}`},
		{"a.yml", "a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}", `{"a":{"x":1,"y":2},"b":{"x":3,"y":2}}`},
		{"a.yaml", "---\na: 1\n---\nb: []\n---\n", `[{"a":1},{"b":[]}]`},
		{"a.yaml", "# nothing", ""}, {"a.csv", "\n,,\n", ""}, {"a.md", "", ""},
	} {
		if got := read(t, c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %s", c[1], got)
		}
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	docx := fixture(t, "policy.docx")
	for _, c := range [][3]string{
		{"a.pdf", extracttest.PDF(""), "no text layer"},
		{"a.pdf", fixture(t, "locked.pdf"), "encrypted"},
		{"a.pdf", "%PDF-1.7 cut short", "damaged"},
		{"a.docx", docx[:len(docx)/2], "damaged"},
		{"a.docx", extracttest.Office("word/document.xml", "<document><body><p><r><t>cut"), "damaged"},
		{"a.docx", extracttest.Office("word/document.xml", "<document><body><p><drawing/></p></body></document>"), "no text layer"},
		{"a.docx", "\xD0\xCF\x11\xE0 old", "Office 2003"},
		{"a.docx", fixture(t, "prices.xlsx"), "not what its extension says"},
		{"a.xlsx", docx, "not what its extension says"},
		{"a.txt", docx, "not text"},
		{"a.doc", "x", "not supported"},
		{"a.json", "{\n\"a\": 1,\n}", "line 3"},
		{"a.jsonl", "1\n\n{", "line 3"},
		{"a.yaml", "a: 1\nb: 2\na: 3", "line 3 repeats a key"},
		{"a.csv", "name,cost\n\"A,1\nB,2\n", "line 2 opens a quotation mark"},
		{"a.csv", "name,cost,price\nA,1,2\nB, large,3,4\nC,5,6", "line 3 has more cells than the header"},
	} {
		if _, err := extract.File(t.Context(), c[0], []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s, %.30q: got %v, want %s", c[0], c[1], err, c[2])
		}
	}
}

func TestAnEndedContextIsNotTheFilesFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"policy.docx", "prices.xlsx"} {
		if _, err := extract.File(ctx, name, []byte(fixture(t, name))); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSupported(t *testing.T) {
	for name, want := range map[string]bool{
		"a/B.PDF": true, "a.eml": true, "a/~$b.docx": false, "a/.~lock.b.docx#": false, `a\._b.pdf`: false, "a.md~": false, "a.png": false, "a": false,
	} {
		if extract.Supported(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
