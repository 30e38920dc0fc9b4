package follow

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// maxListed bounds each list of documents in an answer.
const maxListed = 100

// scan is one comparison of a source with the catalog. Two rules give its order:
//
//  1. Nothing is changed before the listing is complete, and every access file and sheet has been read.
//  2. At no moment may anyone read more than they could before the scan, or can after it. So a folder's access changes
//     in the same transaction as the documents beneath it that have changed too.
type scan struct {
	*runner
	origin  ingest.Origin
	approve bool
	// at is when it began, and good when the last good one did. hinted is when an event asked for it, or 0.
	at, good, hinted int64
	zone             *time.Location
	// part, if set, holds the paths in the source to which the scan keeps.
	part map[string]bool
	// salt stands for the settings by which files are read.
	salt []byte

	files map[string]*file
	// folders holds the list that each folder should have. root is what the access file at the source's root gives.
	folders map[string]*ambitv1.Access
	root    *ambitv1.Access
	// frozen are the folders whose sheet cannot be read. They are hidden, and their files wait.
	frozen map[string]bool
	// strays are the rows of sheets that name no file.
	strays []stray
	// shifting are the folders whose list changes, and lapsed those that should no longer have one.
	shifting map[string]bool
	lapsed   []string

	result *ambitv1.Scan
	// err is why there is no result.
	err error
	measurement
}

// file is a document as the source has it.
type file struct {
	*source.Item
	path string
	// doc is what the catalog has of it. from is where, if it has moved.
	doc  *storev1.Document
	from string
	hint hint
}

func actorOf(config *ambitv1.Source) state.Actor {
	return state.Actor{Agent: "(source " + config.Id + ")"}
}

func newScan(r *runner, good int64, approve bool) *scan {
	s := &scan{
		runner: r, approve: approve, at: r.now(), good: good,
		origin:      ingest.Origin{Actor: actorOf(r.config), Rules: acl.AllPaths, Source: r.config.Id, Class: r.config.Class},
		measurement: measurement{measured: make(chan struct{})},
	}
	r.touching.Lock()
	s.hinted, s.part, r.touched = r.noticed.Swap(0), r.touched, map[string]bool{}
	r.touching.Unlock()
	r.tenant.Read(func(st *state.State, _ int64) { s.zone, s.salt = st.Zone, saltOf(st, r.config) })
	s.result = &ambitv1.Scan{Outcome: ok, StartedAt: freshness.Format(s.at, s.zone)}
	return s
}

// errAgain says that a long load has made way for a new listing.
var errAgain = errors.New("list again")

func (s *scan) run() error {
	if s.part != nil && s.glance() {
		return nil
	}
	s.part, s.plain = nil, false
	err := errAgain
	for ; errors.Is(err, errAgain); s.approve = false {
		s.result.Unchanged = -(s.result.Added + s.result.Updated + s.result.Moved)
		err = s.pass()
	}
	if s.result.Unchanged = max(0, s.result.Unchanged); err != nil {
		return err
	}
	s.plain = len(s.strays) == 0
	s.tenant.Read(func(st *state.State, _ int64) {
		for path, node := range st.Beneath(s.config.Mount, "") {
			if node.Document != nil {
				s.report(path, ingest.Problem(st.Doc(path)))
				s.plain = s.plain && node.Document.Hint != nil
			}
		}
	})
	slices.SortStableFunc(s.result.Failures, func(a, b *ambitv1.Failure) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

func (s *scan) reset() {
	s.folders, s.frozen, s.shifting = map[string]*ambitv1.Access{}, map[string]bool{}, map[string]bool{}
	s.strays, s.lapsed, s.result.Outcome, s.result.Held, s.result.HeldPaths = nil, nil, ok, 0, nil
}

func (s *scan) pass() error {
	s.reset()
	begun := s.now()
	statements, err := s.list()
	if err != nil {
		return err
	}
	if err := s.declare(statements); err != nil {
		return err
	}
	var p plan
	s.tenant.Read(func(st *state.State, _ int64) { p = s.compare(st.Tree, st.Beneath(s.config.Mount, "")) })
	s.findMoves(&p)
	return s.carryOut(p, begun)
}

// list fills in the files, and returns the access files and sheets.
func (s *scan) list() (statements map[string]*source.Item, err error) {
	for again := true; ; again = false {
		items, err := s.source.List(s.ctx)
		if err != nil {
			return nil, err
		}
		statements = s.sort(items)
		if !again || !s.lacksAny(statements) {
			return statements, nil
		}
		// Editors save by taking a file away for a moment, and without this one its folder could be open meanwhile.
		s.pause(500 * time.Millisecond)
	}
}

func (s *scan) lacksAny(statements map[string]*source.Item) bool {
	for path := range s.statements {
		if statements[path] == nil {
			return true
		}
	}
	return false
}

var errTwins = errors.New("the source has it twice, under one name or two that differ only in Unicode form: keep one")

func (s *scan) prefix() string { return strings.TrimSuffix(s.config.Mount, "/") + "/" }

// sort gives each item its path in the tenant.
func (s *scan) sort(items []source.Item) (statements map[string]*source.Item) {
	s.files, statements = make(map[string]*file, len(items)), map[string]*source.Item{}
	s.result.Skipped, s.result.Failed, s.result.Failures = 0, 0, nil
	prefix := s.prefix()
	for i := range items {
		item := &items[i]
		declares := item.Declares()
		if !declares && !item.IsDocument() {
			s.result.Skipped++
			continue
		}
		path, err := acl.CleanPath(prefix + item.Path)
		switch {
		case err != nil && declares:
			// Its folder may still have files with shorter names.
			statements[prefix+item.Path], item.Problem = item, err
		case err != nil:
			s.report(prefix+item.Path, err.Error())
		case declares && statements[path] != nil:
			statements[path].Problem = errTwins
		case declares:
			statements[path] = item
		case s.files[path] != nil:
			s.files[path].Problem = errTwins
		default:
			s.files[path] = &file{Item: item, path: path}
		}
	}
	return statements
}

// report lists a problem, if there is one.
func (s *scan) report(path, problem string) {
	if problem == "" {
		return
	}
	if s.result.Failed++; len(s.result.Failures) < maxListed {
		s.result.Failures = append(s.result.Failures, &ambitv1.Failure{Path: valid(path), Error: valid(problem)})
	}
}

// valid makes a text from outside fit to be stored.
func valid(text string) string {
	const longest = 2000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "\uFFFD")
}

// changedAt returns when a change was made, given the time that the source names for it, which may be unknown. The last
// good scan did not see it, so it is no older than that.
func (s *scan) changedAt(named time.Time) int64 {
	if s.good != 0 && named.UnixMicro() > s.good {
		return min(named.UnixMicro(), s.at)
	}
	return cmp.Or(s.hinted, s.good, s.at)
}

// measurement is what a scan leaves to be measured.
type measurement struct {
	// written are the documents whose text changed. oldest is the time of the oldest change of content, or 0.
	written []string
	oldest  int64
	// accessAt is the time of the oldest change of a folder's list, and accessLag the longest that one of access took.
	accessAt  int64
	accessLag *float64
	// measured is closed once the lags have been noted.
	measured chan struct{}
}
