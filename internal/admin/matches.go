package admin

import (
	"path"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// matches says how many documents each of an agent's valid rules reaches, and for a rule that reaches none, what may
// have been meant. The documents are in order of path.
func matches(rules []*ambitv1.PathRule, docs []*state.Doc) []*ambitv1.RuleMatch {
	var known map[string]string
	all := make([]*ambitv1.RuleMatch, len(rules))
	for i, rule := range rules {
		all[i] = &ambitv1.RuleMatch{Path: rule.Path, Documents: reach(rule.Path, docs)}
		if all[i].Documents > 0 {
			continue
		}
		if known == nil {
			known = spellings(docs)
		}
		for _, start := range append([]string{rule.Path}, slices.Collect(acl.Folders(rule.Path))...) {
			meant := known[loosely(start)] + rule.Path[len(start):]
			if known[loosely(start)] != "" && start != acl.Root && reach(meant, docs) > 0 {
				all[i].Suggestion = meant
				break
			}
		}
	}
	return all
}

// spellings returns each folder and document by how a person might misremember it.
func spellings(docs []*state.Doc) map[string]string {
	known, last := make(map[string]string, len(docs)), ""
	for _, doc := range slices.Backward(docs) {
		known[loosely(doc.Path)] = doc.Path
		if parent := path.Dir(doc.Path); parent != last {
			last = parent
			for folder := range acl.Folders(doc.Path) {
				known[loosely(folder)] = folder
			}
		}
	}
	return known
}

// loosely drops what people get wrong: letter case, the extension, a plural, and - for _.
func loosely(p string) string {
	p = strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(p, path.Ext(p))), "_", "-")
	return strings.ReplaceAll(p+"/", "s/", "/")
}

// reach counts the documents, which are in order of path, that a rule covers or whose fields it may reach.
func reach(rule string, docs []*state.Doc) (n int32) {
	rules, err := acl.ReadRules([]*ambitv1.PathRule{{Path: rule, Permission: acl.Allow}})
	if err != nil {
		return 0
	}
	count := func(doc *state.Doc) {
		cursor := rules.Document(doc.Path)
		if cursor.Allowed() || (!cursor.Closed() && state.Structured(doc.Document)) {
			n++
		}
	}
	// Only documents above or beneath the rule's literal start can match.
	literal, _, _ := strings.Cut(rule, "/*")
	prefix, _ := acl.CleanPath(literal)
	find := func(p string) (int, bool) {
		return slices.BinarySearchFunc(docs, p, func(doc *state.Doc, p string) int { return strings.Compare(doc.Path, p) })
	}
	for above := range acl.Folders(prefix) {
		if i, found := find(above); found {
			count(docs[i])
		}
	}
	if rules.Folder(prefix).Whole() {
		folder := strings.TrimSuffix(prefix, "/")
		first, _ := find(folder + "/")
		end, _ := find(folder + string('/'+1))
		if i, found := find(prefix); found {
			count(docs[i])
		}
		return n + int32(end-first)
	}
	for i, _ := find(prefix); i < len(docs) && strings.HasPrefix(docs[i].Path, prefix); i++ {
		count(docs[i])
	}
	return n
}
