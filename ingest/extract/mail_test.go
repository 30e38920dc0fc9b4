package extract_test

import (
	"testing"

	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
)

func TestMail(t *testing.T) {
	message := "Subject: =?gb2312?B?zcu/7g==?=\r\nFrom: Li <li@example.com>\r\nBcc: secret@example.com\r\n" + extracttest.Multipart("mixed", "m",
		extracttest.Multipart("alternative", "a", "Content-Type: text/plain\r\n\r\nOpen in a browser", "Content-Type: text/html\r\n\r\n<p>See the <b>slides</b>"),
		"Content-Type: text/plain; charset=gb2312\r\n\r\n\xb7\xa2\xc6\xb1\r\n---",
		extracttest.Attached("training.pptx", fixture(t, "training.pptx")),
		extracttest.Attached("fees.csv", "item;fee\nBooks;7"),
		extracttest.Attached("broken.docx", "x"),
		"Content-Type: image/png; name=logo.png\r\n\r\nx",
		"Content-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\r\nForwarded words",
	)
	expect(t, read(t, "a.eml", message), []string{
		"title: 退款\n<>\nSubject: 退款\nFrom: Li <li@example.com>\n\nSee the slides\n\n发票\n\\---\n",
		"<attachment training.pptx, slide 3>\n# Figures", "<attachment fees.csv>\nitem: Books\nfee: 7",
		"<attachment>\nSubject: Earlier\n\nForwarded words", "warning: attachment broken.docx: the file is damaged",
	}, []string{"secret", "browser", "logo"})
}
