package follow

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest/declare"
	"github.com/ambit-rag/ambit/ingest/source"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// statement is an access file or a metadata sheet that has been read.
type statement struct {
	stamp  string
	access *ambitv1.Access
	rows   []*declare.Row
	err    error
}

// stray is a row that names no file.
type stray struct {
	*declare.Row
	sheet string
}

// problem is what withholds a file that the row may be meant for.
func (r stray) problem() error {
	return fmt.Errorf("%s has a row for %s, which does not exist and may mean this file: correct or delete the row", r.sheet, r.Path)
}

// declare reads the access files and sheets that have changed, and applies all of them to the listing.
func (s *scan) declare(items map[string]*source.Item) error {
	read, hidden := make(map[string]*statement, len(items)), map[string]bool{}
	kinds := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		item, isSheet := items[name], declare.IsSheet(name)
		folder, err := acl.CleanPath(path.Dir(name))
		if err != nil {
			continue // nor can anything beneath it be a document
		}
		st := s.statements[name]
		if st == nil || st.stamp == "" || st.stamp != item.Stamp {
			st = s.readStatement(name, item)
			s.accessAt = min(cmp.Or(s.accessAt, s.at), s.changedAt(item.ChangedAt))
		}
		read[name], err = st, cmp.Or(item.Problem, st.err)
		kind := fmt.Sprint(folder, "\x00", isSheet)
		if other := kinds[kind]; other != "" {
			err = fmt.Errorf("the folder also has %s: keep one", path.Base(other))
		}
		switch kinds[kind] = name; {
		case err != nil:
			hidden[folder], s.frozen[folder] = true, s.frozen[folder] || isSheet
			s.report(name, err.Error()+" (its folder is hidden until this is put right)")
		case isSheet:
			s.applySheet(name, st.rows)
		default:
			s.folders[folder] = st.access
		}
	}
	for folder := range hidden {
		s.folders[folder] = declare.Hidden()
	}
	s.statements, s.root = read, s.folders[s.config.Mount]
	delete(s.folders, s.config.Mount)
	s.withholdNearStrays()
	return s.ctx.Err()
}

func (s *scan) readStatement(name string, item *source.Item) *statement {
	data, err := item.Read(s.ctx)
	if err != nil {
		return &statement{err: err}
	}
	st := &statement{stamp: item.Stamp}
	if declare.IsSheet(name) {
		st.rows, st.err = declare.Sheet(name, data)
	} else {
		st.access, st.err = declare.AccessFile(data)
	}
	return st
}

// mountAccess returns the list of a source's mount. The root's own access file, if it has one, stands to the source's
// access as a folder's does to the one above it.
func mountAccess(config *ambitv1.Source, root *ambitv1.Access) *ambitv1.Access {
	if root == nil {
		return config.Access
	}
	return acl.Resolve(root, "/root", acl.Always(config.Access))
}

func (s *scan) applySheet(sheet string, rows []*declare.Row) {
	var folded map[string][]*file
	for _, row := range rows {
		files := []*file{s.files[row.Path]}
		if files[0] == nil {
			if folded == nil {
				folded = map[string][]*file{}
				for name, f := range s.files {
					folded[strings.ToLower(name)] = append(folded[strings.ToLower(name)], f)
				}
			}
			if files = folded[strings.ToLower(row.Path)]; s.part != nil {
				// Only the whole listing tells whether another file has this very name.
				s.plain = s.plain && len(files) == 0
				continue
			}
		}
		for _, f := range files {
			fields := row.Fields
			if f.Fields != nil {
				fields = proto.CloneOf(fields)
				f.Problem = cmp.Or(f.Problem, declare.Merge(fields, f.Fields, s.zone))
			}
			f.Fields = fields
		}
		if len(files) == 0 {
			s.strays = append(s.strays, stray{row, sheet})
			s.report(sheet, fmt.Sprintf("row %d: there is no document %s", row.Number, row.Path))
		}
	}
}

// withholdNearStrays keeps a slip in a file's name, or a row for a whole folder, from leaving a file with its folder's access.
func (s *scan) withholdNearStrays() {
	if len(s.strays) == 0 {
		return
	}
	rows := make([]*declare.Row, len(s.strays))
	for i, r := range s.strays {
		rows[i] = r.Row
	}
	meant := declare.Resembling(rows)
	for _, f := range s.files {
		if f.Fields != nil {
			continue
		}
		for _, i := range meant(f.path) {
			if r := s.strays[i]; acl.Within(f.path, path.Dir(r.sheet)) {
				f.Problem = cmp.Or(f.Problem, r.problem())
			}
		}
	}
}
