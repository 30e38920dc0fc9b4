package console_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
)

// TestInABrowser gives each flow a company of its own, with its administrator signed in.
func TestInABrowser(t *testing.T) {
	b := openBrowser(t)
	for _, flow := range []struct {
		name string
		play func(browser, company)
	}{
		{"signing in", signingIn}, {"side by side", sideBySide}, {"suites", suites}, {"agents", agents}, {"documents", documents},
		{"people", people}, {"freshness", freshness}, {"markup", markup}, {"Chinese", chinese},
	} {
		t.Run(flow.name, func(t *testing.T) {
			c := newCompany(t, server.Options{})
			b.t, b.url = t, c.URL
			b.visit(c.link("sun"))
			b.see("h1", "Side by side")
			flow.play(b, c)
			b.do(chromedp.Navigate("about:blank"))
		})
	}
}

func (b browser) goTo(page string) {
	b.t.Helper()
	b.click("aside a", page)
	b.see("h1", page)
}

func (b browser) ask(question, first, second, date string) {
	b.t.Helper()
	b.fill("question", question, "a", first, "b", second, "agent", "assistant", "as_of", date)
	b.press("Ask")
}

func signingIn(b browser, c company) {
	link := c.link("li")
	b.visit(link)
	require.Equal(b.t, "Audit trail", b.see("aside nav", "Audit"))
	require.Equal(b.t, c.URL+"/console/", b.with("body", "", "location.href"), "the secret leaves the address")
	b.press("Sign out")
	b.see("h1", "Sign in")
	b.visit(link)
	b.see("[role=alert]", "has been used")

	c.provider().answer("maya", nil)
	b.fill("tenant", "acme")
	b.press("single sign-on")
	require.Equal(b.t, "Side by sideTrap cases", b.see("aside nav", "Trap"))
	b.ask("warranty", "li", "wang", "")
	b.see(".hit", "/faq/warranty.md")
	c.Must("PUT "+v1+"/users/maya", `{"disabled": true}`)
	b.click("aside a", "Trap cases")
	b.see("h1", "Sign in")

	b.visit(c.link(""))
	b.ask("warranty", "li", "wang", "")
	b.see(".hit", "You may not read this passage")
	b.goTo("Audit trail")
	b.see("tr", "sign_in")
}

func sideBySide(b browser, _ company) {
	b.ask("退款期限", "li", "chen", "2025-07-01")
	require.Contains(b.t, b.see(".hit", "/policies/refund.md"), "v2")
	b.ask(discount, "zhao", "wang", "")
	require.Contains(b.t, b.see(".side:first-child .only", "/contracts/globex-annex-a.md"), "You may not read this passage")
	require.NotContains(b.t, b.see("body", "up to 10%"), "37%")
	require.Contains(b.t, b.see(".side:last-child .absent", "/contracts/globex.md"), "Not a reader")
	b.click(".side:last-child .absent button", "Why?")
	b.see("li.bad", "account_globex")
	b.dismiss()
	b.fill(".side:last-child [name=path]", "/policies/compensation.md")
	b.click(".side:last-child button", "Explain")
	b.see("li.bad", "Not in force")
	b.dismiss()

	b.click(".side:last-child button", "Save as trap case")
	b.click(".toast a", "Open the suite")
	b.see(".chip.bad", "/contracts/globex.md")
	b.press("Run")
	b.see(".verdict", "1 of 1 passed")

	b.goTo("Audit trail")
	b.fill("user", "zhao", "text", "discount")
	b.press("Filter")
	b.click("main:has([value=zhao]) tr", discount)
	require.NotContains(b.t, b.see(".body", "up to 10%"), "37%")
	b.see("dd", "(console:sun)")
}

func suites(b browser, c company) {
	upload := func(path string) {
		b.press("Upload a suite")
		b.see("[name=file]", "")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("dialog[open] [name=file]"), []string{path}))
		b.click("[type=submit]", "Upload")
	}
	b.goTo("Trap cases")
	bad := filepath.Join(b.t.TempDir(), "bad.yaml")
	require.NoError(b.t, os.WriteFile(bad, []byte("cases: [{usr: li}]"), 0o600))
	upload(bad)
	b.see("body:has(.toast.bad) button", "XLSX")
	b.press("XLSX")
	template, _ := b.downloaded("traps.xlsx")
	b.dismiss()
	upload(template)
	b.see("tr", "sales sees no contract")
	b.press("Schedule")
	b.fill("schedule", "@daily")
	b.press("Save")
	b.see(".lead", "@daily")
	b.press("YAML")
	_, text := b.downloaded("traps.yaml")
	require.Contains(b.t, text, "sales sees no contract")
	b.press("Run")
	b.see(".verdict", "passed")

	c.Must("POST "+v1+"/events", `{"wait": true, "events": [{"set_access": {"path": "/contracts/globex.md", "access": {"access_groups": ["sales"]}}}]}`)
	for _, change := range []string{"1 broken", "No change"} {
		b.goTo("Trap cases")
		b.press("Run")
		b.see(".verdict", change)
	}
	runs := c.Must("GET "+v1+"/eval/runs", "").Get("runs.#.id").Array()
	b.fill("with", runs[2].Str)
	b.see(".verdict", "1 broken")
	b.click(".tabs a", "Changed")
	b.click("tr:only-child", "sales sees no contract")
	require.Contains(b.t, b.see(".body", "Leak"), "You may not read this passage")
	b.dismiss()
	b.press("Report")
	_, text = b.downloaded(runs[0].Str + ".html")
	require.Contains(b.t, text, "/contracts/globex.md came back")

	b.goTo("Trap cases")
	b.press("Generate")
	b.fill("limit", "5")
	b.press("Generate")
	b.see("h1", "generated")
	b.press("Delete")
	b.click(".primary", "Delete")
	b.see(".lead", "Questions that")
	require.JSONEq(b.t, `["traps"]`, c.Must("GET "+v1+"/eval/suites", "").Get("suites.#.id").Raw)
}

// markup finds the text on each page, which it would not if the browser had made an element of it.
func markup(b browser, c company) {
	const tag = "<img src=x onerror=alert(1)>"
	c.Must("PUT "+v1+"/users/li", `{"display_name": "`+tag+`"}`)
	c.Must("POST "+v1+"/events", `{"wait": true, "events": [{"upsert": {"path": "/faq/`+tag+`.txt", "title": "`+tag+`", "text": "`+tag+`"}}]}`)
	b.ask(tag, "li", "wang", "")
	for _, place := range []string{".side h2", ".hit strong", ".hit .passage", ".hit code"} {
		b.see(place, tag)
	}
	b.press("Save as trap case")
	b.click(".toast a", "")
	b.see("td strong", tag)
	b.press("Run")
	b.see(".verdict", "1 of 1 passed")
	b.see("td strong", tag)
	for _, page := range []string{"Documents", "People", "Audit trail"} {
		b.goTo(page)
		b.see("td", tag)
	}
}

func chinese(b browser, c company) {
	c.Must("POST "+v1+"/events", `{"wait": true, "events": [{"upsert": {"path": "/faq/old.md", "text": "发票冲红", "updated_at": "2001-02-03"}}]}`)
	b.press("中文")
	for _, page := range []string{"陷阱用例", "智能体", "文档", "人员", "时效", "审计日志", "对比提问"} {
		b.goTo(page)
	}
	b.fill("question", "发票冲红", "a", "li", "b", "chen", "agent", "assistant")
	b.press("提问")
	require.Contains(b.t, b.see(".side:first-child .absent", "/policies/invoice-south.md"), "地区不符")
	b.see(".hit .notice", "最后更新于 2001-02-03，已到复审期限。")
	b.click(".side:first-child .absent button", "为什么")
	b.see("li.good", "在读者名单中")
	b.dismiss()
	b.fill("b", "nobody")
	b.press("提问")
	b.see("[role=alert]", "输入有误：")
}
