package extract_test

import (
	"testing"

	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
)

func TestWordTextThatAStyleHidesIsLeftOut(t *testing.T) {
	const styles = `<styles><style styleId="Note"><rPr><vanish/></rPr></style><style styleId="Small"><basedOn val="Note"/></style>` +
		`<style styleId="Shown"><basedOn val="Note"/><rPr><vanish val="0"/></rPr></style></styles>`
	const body = `<p><pPr><pStyle val="Small"/></pPr><r><t>secret</t></r><r><rPr><vanish val="0"/></rPr><t>one</t></r></p>` +
		`<p><r><rPr><rStyle val="Note"/></rPr><t>secret</t></r><r><t>two</t></r></p><p><pPr><pStyle val="Shown"/></pPr><r><t>three</t></r></p>`
	file := extracttest.Office("d.xml", body, "_rels/d.xml.rels", extracttest.Link("styles", "s.xml"), "s.xml", styles)
	expect(t, read(t, "a.docx", file), []string{"one\n\ntwo\n\nthree"}, []string{"secret"})
}

func TestHiddenShapesAreLeftOut(t *testing.T) {
	const hidden, secret = `<cNvPr hidden="1"/>`, `<p><t>secret</t></p>`
	file := extracttest.PPTX(`<sp><nvSpPr>` + hidden + `</nvSpPr>` + secret + `</sp>` +
		`<grpSp><nvGrpSpPr>` + hidden + `</nvGrpSpPr><sp>` + secret + `</sp></grpSp>` +
		`<graphicFrame><nvGraphicFramePr>` + hidden + `</nvGraphicFramePr><tbl><tr><tc>` + secret + `</tc></tr></tbl></graphicFrame>` +
		`<grpSp><sp><nvSpPr><cNvPr hidden="0"/></nvSpPr><p><t>shown</t></p></sp></grpSp>`)
	expect(t, read(t, "a.pptx", file), []string{"shown"}, []string{"secret"})
}

func TestHiddenHTMLIsLeftOutWhereverItStands(t *testing.T) {
	for _, page := range []string{
		`<pre>shown<span hidden><span>secret</span></span></pre>`,
		`<table><caption hidden>secret</caption><tr><td>shown</table>`,
		`<s>old<font style="display:none">secret</font></s>shown`,
		`<font hidden><font>secret</font>secret</font>shown`,
		`<p><s>unclosed<p>shown<a hidden>secret</a>`,
	} {
		expect(t, read(t, "a.html", page), []string{"shown"}, []string{"secret"})
	}
}
