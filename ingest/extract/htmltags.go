package extract

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

var (
	formattingTags = set("a b big code em font i nobr s small strike strong tt u")
	undisplayed    = regexp.MustCompile(`(?i)(^|;)\s*display\s*:\s*none`)
)

// withoutFormatting drops tags such as <b>, and bounds the rest. A parser reopens the unclosed ones in every later
// paragraph, so that a small file could fill the memory.
func withoutFormatting(text string) (string, error) {
	var b strings.Builder
	closers := map[string][]string{} // for the open tags of each name, what ends the tags that stand in for them
	tokens, nodes := html.NewTokenizer(strings.NewReader(text)), 0
	tokens.SetMaxBuf(filelimit.Token)
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		token := tokens.Token()
		if nodes += 1 + len(token.Attr); nodes > filelimit.Nodes {
			return "", filelimit.ErrNodes
		}
		switch {
		case kind == html.TextToken, kind == html.CommentToken:
			b.WriteString(raw)
		case token.Data == "noscript":
			tokens.NextIsNotRawText()
		case kind == html.SelfClosingTagToken && (token.Data == "script" || token.Data == "title"): // XHTML
			tokens.NextIsNotRawText()
		case !formattingTags[token.Data]:
			b.WriteString(raw)
		case kind == html.StartTagToken:
			opener, closer := standIn(token)
			b.WriteString(opener)
			closers[token.Data] = append(closers[token.Data], closer)
		case kind == html.EndTagToken && len(closers[token.Data]) > 0:
			open := closers[token.Data]
			b.WriteString(open[len(open)-1])
			closers[token.Data] = open[:len(open)-1]
		}
	}
	if errors.Is(tokens.Err(), html.ErrBufferExceeded) {
		return "", filelimit.ErrToken
	}
	return b.String(), nil
}

// standIn returns the tags that keep what matters of a formatting tag, if anything does.
func standIn(tag html.Token) (opener, closer string) {
	switch {
	case hidden(tag.Attr):
		return "<span hidden>", "</span>"
	case tag.Data == "s", tag.Data == "strike":
		return "<del>", "</del>"
	}
	return "", ""
}

func hidden(attrs []html.Attribute) bool {
	return slices.ContainsFunc(attrs, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" || a.Key == "role" && a.Val == "navigation" ||
			a.Key == "style" && undisplayed.MatchString(a.Val)
	})
}
