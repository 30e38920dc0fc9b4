package state

import (
	"iter"
	"maps"
	"strings"

	"github.com/ambit-rag/ambit/acl"
)

// List yields the documents beneath a folder that the rules allow, from a start on, in order of path. It yields them
// as they stood when it was called, so a long listing can be walked after Read has returned, and hold up no writer.
func (s *State) List(rules *acl.Rules, folder, start string) iter.Seq2[string, *Doc] {
	s.orderedMu.Lock()
	docs := s.ordered.Copy()
	s.orderedMu.Unlock()
	prefix := strings.TrimSuffix(folder, "/") + "/"
	return func(yield func(string, *Doc) bool) {
		// The rules mostly say the same of all that a folder holds.
		var last string
		var whole, closed bool
		docs.Ascend(max(prefix, start), func(path string, doc *Doc) bool {
			if !strings.HasPrefix(path, prefix) {
				return false
			}
			if parent := path[:max(strings.LastIndexByte(path, '/'), 1)]; parent != last {
				cursor := rules.Folder(parent)
				last, whole, closed = parent, cursor.Whole(), cursor.Closed()
			}
			return closed || (!whole && !rules.Document(path).Allowed()) || yield(path, doc)
		})
	}
}

// List is State.List for a caller that needs nothing else of the state.
func (t *Tenant) List(rules *acl.Rules, folder string) (docs iter.Seq2[string, *Doc]) {
	t.Read(func(s *State, _ int64) { docs = s.List(rules, folder, "") })
	return docs
}

// MetadataValues yields each value that any version has under a key of its metadata. It is not checked against any caller.
func (s *State) MetadataValues(key string) iter.Seq[string] { return maps.Keys(s.metadata[key]) }

// countMetadata adds a document's values, or with a sign of -1 takes them away again.
func (s *State) countMetadata(doc *Doc, sign int32) {
	for _, v := range doc.Versions {
		for key, value := range v.Metadata {
			counts := s.metadata[key]
			if counts == nil {
				counts = map[string]int32{}
				s.metadata[key] = counts
			}
			if counts[value] += sign; counts[value] == 0 {
				delete(counts, value)
			}
			if len(counts) == 0 {
				delete(s.metadata, key)
			}
		}
	}
}
