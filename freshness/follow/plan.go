package follow

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// readers is how many files of one source are read at once.
const readers = 4

// hint is stored with a document: a hash of its item's stamp, then one of what is stated about it from outside.
type hint [16]byte

// stored returns a copy. A slice of a file's own hint would keep the whole listing in memory for as long as the document.
func (h *hint) stored() []byte { return bytes.Clone(h[:]) }

func (h *hint) sameFields(doc *storev1.Document) bool {
	return len(doc.GetHint()) == len(h) && bytes.Equal(doc.Hint[8:], h[8:])
}

func saltOf(s *state.State, config *ambitv1.Source) []byte {
	salt := config.Class + "\x00" + s.Zone.String()
	for _, class := range s.Settings().GetClasses() {
		if class.Live {
			salt += "\x00" + class.Id
		}
	}
	return []byte(salt)
}

func (s *scan) hintOf(f *file) (h hint) {
	stated := slices.Clip(s.salt)
	if f.Fields != nil {
		stated, _ = proto.MarshalOptions{Deterministic: true}.MarshalAppend(stated, f.Fields)
	}
	if f.Problem != nil {
		stated = append(stated, f.Problem.Error()...)
	}
	binary.LittleEndian.PutUint64(h[:], xxhash.Sum64String(f.Stamp))
	binary.LittleEndian.PutUint64(h[8:], xxhash.Sum64(stated))
	return h
}

// plan is how a listing differs from the catalog.
type plan struct {
	// changed may differ from their documents, and added have none.
	changed, added []*file
	// gone are the documents that are not listed. reconcile is set if there are any, or any that were held.
	gone      map[string]*storev1.Document
	reconcile bool
}

// compare holds the listing against the nodes that it should account for. It reads nothing but the tree.
func (s *scan) compare(tree state.Tree, nodes iter.Seq2[string, *storev1.Node]) plan {
	p, mount := plan{gone: map[string]*storev1.Document{}}, s.config.Mount
	for name, node := range nodes {
		if node.Folder != nil && s.folders[name] == nil {
			s.lapsed = append(s.lapsed, name)
		}
		if f := s.files[name]; node.Document != nil && f == nil {
			p.gone[name], p.reconcile = node.Document, true
		} else if node.Document != nil {
			f.doc, p.reconcile = node.Document, p.reconcile || node.Document.DeletionHeld
		}
	}
	for name, access := range s.folders {
		s.shifting[name] = !sameAccess(access, tree.FolderAccess(name))
	}
	s.shifting[mount] = len(s.files) > 0 && !sameAccess(mountAccess(s.config, s.root), tree.FolderAccess(mount))
	if len(s.lapsed) > 0 {
		// The list of a folder that has emptied, or moved, stays until its last document has left.
		inUse := map[string]bool{}
		for name := range s.files {
			for folder := range acl.Folders(name) {
				inUse[folder] = true
			}
		}
		for _, name := range s.lapsed {
			s.shifting[name] = inUse[name]
		}
	}
	strayProblems := map[string]error{}
	for _, r := range s.strays {
		strayProblems[r.problem().Error()] = r.problem()
	}
	for _, f := range s.files {
		if len(s.frozen) > 0 && beneathAny(f.path, s.frozen) {
			continue
		}
		if len(strayProblems) > 0 && f.doc != nil && f.Fields == nil { // it was renamed, and its row is still behind
			f.Problem = cmp.Or(f.Problem, strayProblems[freshness.Latest(f.doc).GetProblem()])
		}
		switch f.hint = s.hintOf(f); {
		case f.doc == nil:
			p.added = append(p.added, f)
		case f.Stamp == "" || f.doc.FetchError != "" || !bytes.Equal(f.doc.Hint, f.hint[:]):
			p.changed = append(p.changed, f)
		default:
			s.result.Unchanged++
		}
	}
	for _, files := range [][]*file{p.changed, p.added} {
		slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	}
	return p
}

var inherits = &ambitv1.Access{Inherit: true}

// sameAccess compares two folders' lists. One that only inherits is as good as none.
func sameAccess(a, b *ambitv1.Access) bool {
	return proto.Equal(cmp.Or(a, inherits), cmp.Or(b, inherits))
}

func beneathAny(name string, folders map[string]bool) bool {
	for folder := range acl.Folders(name) {
		if folders[folder] {
			return true
		}
	}
	return false
}

// findMoves pairs new files with gone documents of the same content: by name where it can, and else if only one fits.
func (s *scan) findMoves(p *plan) {
	if len(p.gone) == 0 {
		return
	}
	hashes := make([]string, len(p.added))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, f := range p.added {
		group.Go(func() error {
			if data, err := f.Read(s.ctx); err == nil {
				hashes[i] = ingest.Hash(data)
			}
			return s.ctx.Err()
		})
	}
	_ = group.Wait() // the next step meets the same end
	for _, keyOf := range []func(hash, name string) string{
		func(hash, name string) string { return hash + path.Base(name) },
		func(hash, _ string) string { return hash },
	} {
		candidates := map[string][]string{}
		for name, doc := range p.gone {
			candidates[keyOf(doc.Hash, name)] = append(candidates[keyOf(doc.Hash, name)], name)
		}
		for i, f := range p.added {
			if from := candidates[keyOf(hashes[i], f.path)]; f.from == "" && hashes[i] != "" && len(from) == 1 && p.gone[from[0]] != nil {
				f.from, f.doc = from[0], p.gone[from[0]]
				delete(p.gone, f.from)
			}
		}
	}
	left := map[string]stray{}
	for _, r := range s.strays {
		left[strings.ToLower(r.Path)] = r
	}
	p.added = slices.DeleteFunc(p.added, func(f *file) bool {
		if r, found := left[strings.ToLower(f.from)]; found && f.Fields == nil {
			f.Problem = cmp.Or(f.Problem, r.problem())
			f.hint = s.hintOf(f)
		}
		if f.from != "" {
			p.changed = append(p.changed, f)
		}
		return f.from != ""
	})
}
