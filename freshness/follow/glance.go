package follow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/ingest/declare"
	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// maxTouched is how many paths file events may tell of before all of the source is listed instead.
const maxTouched = 1000

// region is some paths in the tenant with all beneath them, and the folders that lead to them from the mount.
type region struct{ roots, above map[string]bool }

func (r region) has(name string) bool {
	return r.roots[name] || r.above[name] || beneathAny(name, r.roots)
}

func (s *scan) region() (r region, err error) {
	r = region{map[string]bool{}, map[string]bool{}}
	for name := range s.part {
		if name, err = acl.CleanPath(s.prefix() + name); err != nil {
			return r, err
		}
		r.roots[name] = true
		for folder := range acl.Folders(name) {
			r.above[folder] = acl.Within(folder, s.config.Mount)
		}
	}
	return r, nil
}

func (r region) nodes(tree state.Tree) map[string]*storev1.Node {
	nodes := map[string]*storev1.Node{}
	for root := range r.roots {
		maps.Insert(nodes, tree.Beneath(root, ""))
	}
	for _, names := range []map[string]bool{r.roots, r.above} {
		for name, within := range names {
			if node := tree.Node(name); within && node != nil {
				nodes[name] = node
			}
		}
	}
	return nodes
}

// glance takes in the files that events have told of, and reports whether that was all there was to do. A change to
// an access file or a sheet, a removal that bears on other files, and any problem are left to a whole scan.
func (s *scan) glance() bool {
	s.reset()
	region, err := s.region()
	if err != nil || !s.listPart(region) {
		return false
	}
	var p plan
	var contained bool
	s.tenant.Read(func(st *state.State, _ int64) {
		nodes := region.nodes(st.Tree)
		delete(nodes, s.config.Mount)
		p = s.compare(st.Tree, maps.All(nodes))
		contained = proto.Equal(s.root, st.Roots.Get(s.config.Id)) && (!p.reconcile || s.goAlone(st, p.gone))
	})
	if !contained || len(s.lapsed) > 0 || slices.Contains(slices.Collect(maps.Values(s.shifting)), true) {
		return false
	}
	if p.reconcile {
		// A file that is being moved or saved has an event still to come, and must keep its history.
		if s.pause(quiet / 2); s.noticed.Load() != 0 {
			return false
		}
		s.findMoves(&p)
	}
	files := slices.Concat(p.changed, p.added)
	return s.sound(files) && (len(files)+len(p.gone) == 0 || s.carryOut(p, s.now()) == nil) && s.sound(files)
}

// goAlone reports whether a whole scan would delete or move these documents, and on their account do nothing else.
func (s *scan) goAlone(st *state.State, gone map[string]*storev1.Document) bool {
	folded := map[string]bool{}
	for name := range gone {
		if len(st.Attachments(name)) > 0 || ingest.Problem(st.Doc(name)) != "" {
			return false
		}
		folded[strings.ToLower(name)] = true
	}
	for _, statement := range s.statements {
		if slices.ContainsFunc(statement.rows, func(row *declare.Row) bool { return folded[strings.ToLower(row.Path)] }) {
			return false
		}
	}
	present := 0
	for _, node := range st.Beneath(s.config.Mount, "") {
		if node.Document == nil {
			continue
		}
		if present++; present > len(gone) && !freshness.HoldsDeletions(present, present-len(gone)) {
			return len(gone) > 0
		}
	}
	return false
}

// listPart fills in a region's files, and reports whether what is stated of them is as the last whole scan found it.
func (s *scan) listPart(region region) bool {
	items, err := source.ListPart(s.ctx, s.source, func(name string) bool {
		clean, err := acl.CleanPath(s.prefix() + name)
		return err != nil || region.has(clean)
	})
	if err != nil {
		return false
	}
	listed, known := s.sort(items), s.statements
	for name, item := range listed {
		if known[name] == nil || known[name].stamp != item.Stamp {
			return false
		}
	}
	for name := range known {
		if listed[name] == nil && region.has(path.Dir(name)) {
			return false
		}
	}
	err = s.declare(listed)
	s.statements = known
	return err == nil && s.plain
}

// sound reports whether the scan has nothing to report, of the files or otherwise.
func (s *scan) sound(files []*file) (sound bool) {
	s.tenant.Read(func(st *state.State, _ int64) {
		sound = s.result.Failed == 0 && !slices.ContainsFunc(files, func(f *file) bool {
			return st.Doc(f.path) != nil && ingest.Problem(st.Doc(f.path)) != ""
		})
	})
	return sound
}
