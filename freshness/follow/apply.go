package follow

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// A transaction takes files until it has this many, or this much, or has waited this long.
const (
	batchFiles = 1000
	batchBytes = 16 << 20
	batchTime  = time.Second
)

// loadTurn is how long new files are read before the source is listed again.
const loadTurn = 30 * time.Second

// carryOut makes the catalog equal to the listing: first what withdraws something, then replacements, then new files.
func (s *scan) carryOut(p plan, begun int64) error {
	var first []*update
	var bound, rest, orphans []*file
	for _, f := range p.changed {
		if beneathAny(cmp.Or(f.from, f.path), s.shifting) {
			bound = append(bound, f)
		} else {
			rest = append(rest, f)
		}
	}
	if err := s.prepareAll(bound, func(u *update) error {
		first = append(first, u)
		return nil
	}); err != nil {
		return err
	}
	withdraw, err := s.withdrawals(p)
	if err != nil {
		return err
	}
	if err := s.commit(func(tx *state.Tx) {
		withdraw(tx)
		for _, u := range first {
			s.apply(tx, u, &orphans)
		}
	}); err != nil {
		return err
	}
	if err := s.applyAll(rest, &orphans, never); err != nil {
		return err
	}
	// A first load can take hours, and a revocation must not wait for it. Listing again costs it a tenth at most.
	until, before := s.now()+max(loadTurn.Microseconds(), 10*(s.now()-begun)), s.result.Added
	if err := s.applyAll(p.added, &orphans, func() bool { return s.result.Added > before && s.now() > until }); err != nil {
		return err
	}
	return s.applyAll(orphans, nil, never)
}

func never() bool { return false }

// withdrawals returns the step that deals with the documents that are gone. Only a whole listing can be reconciled.
func (s *scan) withdrawals(p plan) (func(*state.Tx), error) {
	if p.reconcile && s.part == nil {
		return func(tx *state.Tx) { s.reconcile(tx, p) }, nil
	}
	var events []*ambitv1.Event
	for path := range p.gone {
		events = append(events, &ambitv1.Event{Change: &ambitv1.Event_Delete{Delete: &ambitv1.Delete{Path: path}}})
	}
	changes, err := ingest.Writer{}.Prepare(s.ctx, s.tenant, s.origin, events)
	return func(tx *state.Tx) {
		for _, change := range changes {
			result := change.Apply(tx)
			if s.report(change.Path, result.Error); result.Outcome == ingest.Applied {
				s.result.Deleted++
				s.saw(s.changedAt(time.Time{}))
			}
		}
	}, err
}

func (s *scan) reconcile(tx *state.Tx, p plan) {
	listed := make(map[string]bool, len(s.files))
	for _, f := range s.files {
		listed[cmp.Or(f.from, f.path)] = true
	}
	deleted, waiting := ingest.Reconcile(tx, s.origin, s.config.Mount, listed, s.approve)
	s.result.Deleted, s.result.Held = s.result.Deleted+int32(len(deleted)), int32(len(waiting))
	if s.result.HeldPaths = waiting[:min(len(waiting), maxListed)]; len(waiting) > 0 {
		s.result.Outcome = held
	}
	if slices.ContainsFunc(deleted, func(path string) bool { return !p.gone[path].GetDeletionHeld() }) {
		s.saw(s.changedAt(time.Time{}))
	}
}

func (s *scan) applyAll(files []*file, orphans *[]*file, yield func() bool) error {
	var batch []*update
	size, since := 0, s.now()
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		defer func() { batch, size, since = nil, 0, s.now() }()
		return s.commit(func(tx *state.Tx) {
			for _, u := range batch {
				s.apply(tx, u, orphans)
			}
		})
	}
	if err := s.prepareAll(files, func(u *update) error {
		batch, size = append(batch, u), size+u.size
		if len(batch) < batchFiles && size < batchBytes && s.now()-since < batchTime.Microseconds() {
			return nil
		}
		err := flush()
		if err == nil && yield() {
			return errAgain
		}
		return err
	}); err != nil {
		return err
	}
	return flush()
}

// commit runs a step, and with it gives each folder its list.
func (s *scan) commit(step func(*state.Tx)) error {
	return s.tenant.Update(s.ctx, func(tx *state.Tx) error {
		if !proto.Equal(tx.Sources.Get(s.config.Id), s.config) {
			return errReplaced
		}
		step(tx)
		for folder, access := range s.folders {
			s.setFolder(tx, folder, access)
		}
		// The documents of a share that has been unmounted are held, and so must their access be.
		s.lapsed = slices.DeleteFunc(s.lapsed, func(folder string) bool {
			return !s.holdsUnlisted(tx, folder) && s.setFolder(tx, folder, nil)
		})
		switch id := s.config.Id; {
		case s.root != nil:
			tx.Roots.Put(tx, id, s.root)
		case tx.Roots.Get(id) != nil && s.holdsUnlisted(tx, s.config.Mount):
			return nil
		default:
			tx.Roots.Delete(tx, id)
		}
		s.setFolder(tx, s.config.Mount, mountAccess(s.config, s.root))
		return nil
	})
}

func (s *scan) holdsUnlisted(tx *state.Tx, folder string) bool {
	for path, node := range tx.Beneath(folder, "") {
		if node.Document != nil && s.files[path] == nil {
			return true
		}
	}
	return false
}

// setFolder fails only beneath a document, where no other can be put either.
func (s *scan) setFolder(tx *state.Tx, folder string, access *ambitv1.Access) bool {
	if sameAccess(access, tx.FolderAccess(folder)) {
		return true
	}
	changed, err := ingest.SetFolderAccess(tx, s.origin, folder, access)
	if changed {
		s.result.AccessChanges++
		s.sawAccess(cmp.Or(s.accessAt, s.changedAt(time.Time{})))
	}
	return err == nil
}

// apply makes one update. An attachment whose parent is yet to come is added to orphans, if that is not nil.
func (s *scan) apply(tx *state.Tx, u *update, orphans *[]*file) {
	if u.change == nil {
		s.keep(tx, u)
		return
	}
	if parent := u.change.Parent; orphans != nil && s.files[parent] != nil && tx.Node(parent).GetDocument() == nil {
		if *orphans = append(*orphans, u.file); u.doc == nil || !beneathAny(cmp.Or(u.from, u.path), s.shifting) {
			return
		}
		u.change = s.withhold(u, "its parent is yet to be read")
	}
	moved := u.move != nil && u.move.Apply(tx).Outcome == ingest.Applied
	hint, result := u.hint.stored(), u.change.Apply(tx)
	if refusal := result.Error; result.Outcome == ingest.Refused {
		// The old text must go all the same. The cause may lie outside the file, so it is tried again.
		if hint, result = nil, s.withhold(u, refusal).Apply(tx); result.Outcome == ingest.Refused {
			s.report(u.path, refusal)
			return
		}
	}
	if u.unfetched != nil {
		hint = nil
	}
	ingest.Mark(tx, u.path, hint, "")
	switch {
	case moved:
		s.result.Moved++
	case result.Outcome == ingest.Unchanged:
		s.result.Unchanged++
		return
	case u.doc == nil:
		s.result.Added++
	default:
		s.result.Updated++
	}
	s.written = append(s.written, u.path)
	if !moved && u.hash == u.doc.GetHash() {
		s.sawAccess(cmp.Or(s.accessAt, s.changedAt(time.Time{})))
	} else {
		s.saw(s.changedAt(u.ChangedAt))
	}
}

// keep leaves a document as it is: its file has only been touched, or cannot be read.
func (s *scan) keep(tx *state.Tx, u *update) {
	switch {
	case u.unfetched == nil:
		s.result.Unchanged++
		ingest.Mark(tx, u.path, u.hint.stored(), "")
	case u.doc == nil:
		s.report(u.path, u.unfetched.Error())
	default:
		ingest.Mark(tx, u.path, u.doc.Hint, valid(u.unfetched.Error()))
	}
}
