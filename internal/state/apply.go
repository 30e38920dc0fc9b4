package state

import (
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

type recordID struct{ kind, id string }

// changes holds records by their id. A deleted one is nil.
type changes map[recordID]proto.Message

// Delta says what a step of the mirror has changed.
type Delta struct {
	// Entries have been made, changed or removed.
	Entries []uint64
	// Holdings are the entries whose record in the ledger has changed, by the name of their index.
	Holdings map[string][]uint64
}

// LedgerID returns the id of the ledger's record of an entry in an index.
func LedgerID(index string, entry uint64) string { return index + "/" + strconv.FormatUint(entry, 16) }

// LedgerEntry returns the entry that a LedgerID names.
func LedgerEntry(id string) uint64 {
	entry, _ := strconv.ParseUint(id[strings.IndexByte(id, '/')+1:], 16, 64)
	return entry
}

func (s *State) empty(kind string) (proto.Message, error) {
	if kind == nodeKind {
		return &storev1.Node{}, nil
	}
	if table := s.tables[kind]; table != nil {
		return table.empty(), nil
	}
	return nil, fmt.Errorf("the catalog has a record of the kind %q, which a later release wrote: upgrade Ambit", kind)
}

// apply takes in changed records and the passing of time, and compiles anew whatever they touch.
func (s *State) apply(records changes, now int64) Delta {
	delta := Delta{Holdings: map[string][]uint64{}}
	clear(s.sums)
	stale, agentsChanged := map[string]bool{}, false
	var paths []string
	for record, row := range records {
		if record.kind == nodeKind {
			paths = append(paths, record.id)
			continue
		}
		s.tables[record.kind].set(record.id, row)
		switch record.kind {
		case s.settings.kind:
			if zone, err := time.LoadLocation(s.Settings().GetTimeZone()); err == nil {
				s.Zone = zone
			}
		case s.Groups.kind:
			if s.parents[record.id] = s.Groups.Get(record.id).GetGroups(); len(s.parents[record.id]) == 0 {
				delete(s.parents, record.id)
			}
		case s.Agents.kind:
			s.compileAgent(record.id)
			agentsChanged = true
		case s.usage.kind:
			agentsChanged = true
		case s.Ledger.kind:
			index, _, _ := strings.Cut(record.id, "/")
			delta.Holdings[index] = append(delta.Holdings[index], LedgerEntry(record.id))
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		node, _ := records[recordID{nodeKind, path}].(*storev1.Node)
		s.setNode(path, node, stale)
	}
	if agentsChanged {
		s.surveyAgents(stale)
	}
	s.alarms.Scan(func(doc *Doc) bool {
		if doc.due <= now {
			stale[doc.Path] = true
		}
		return doc.due <= now
	})
	delta.Entries = s.recompile(stale, now)
	return delta
}

func (s *State) setNode(path string, node *storev1.Node, stale map[string]bool) {
	old := s.Node(path)
	shareRights(node.GetDocument())
	s.set(path, node)
	stale[path] = true
	for _, doc := range []*storev1.Document{old.GetDocument(), node.GetDocument()} {
		for target := range Claims(doc) {
			stale[target] = true
		}
	}
	if old.GetFolder() != nil || node.GetFolder() != nil {
		for _, beneath := range s.Documents(path) {
			stale[beneath] = true
		}
	}
}

// shareRights lets a run of versions with equal rights hold one copy of them. It writes nothing to a document that it
// has seen before, which others may be reading.
func shareRights(doc *storev1.Document) {
	for i := 1; i < len(doc.GetVersions()); i++ {
		if v, before := doc.Versions[i], doc.Versions[i-1]; v.Rights != before.Rights && proto.Equal(v.Rights, before.Rights) {
			v.Rights = before.Rights
		}
	}
}

func (s *State) compileAgent(id string) {
	delete(s.agents, id)
	if record := s.Agents.Get(id); record != nil {
		agent, err := acl.StoredAgent(record)
		if err != nil {
			slog.Error("an agent is shut out until it is saved again", "agent", id, "error", err)
			return
		}
		s.agents[id] = agent
	}
}

// surveyAgents finds which views, and whether past versions, the agents need.
func (s *State) surveyAgents(stale map[string]bool) {
	history, distinct := s.Usage().GetHistory(), map[string]*acl.Rules{}
	for _, agent := range s.agents {
		history = history || agent.Has(acl.ToolSearchHistory)
		distinct[agent.Read.ID()] = agent.Read
	}
	rules := slices.SortedFunc(maps.Values(distinct), func(a, b *acl.Rules) int { return strings.Compare(a.ID(), b.ID()) })
	rulesChanged := !slices.EqualFunc(rules, s.rules, func(a, b *acl.Rules) bool { return a.ID() == b.ID() })
	if rulesChanged || history != s.history {
		for path, doc := range s.docs {
			if (rulesChanged && Structured(doc.Document)) ||
				(history != s.history && slices.ContainsFunc(doc.Versions, hasEnd)) {
				stale[path] = true
			}
		}
	}
	maps.DeleteFunc(s.sights, func(id string, _ *sight) bool { return distinct[id] == nil })
	s.rules, s.history = rules, history
}

func hasEnd(v *storev1.Version) bool { return v.Cut != nil || v.To != nil }

// recompile removes all of the stale documents before it adds any, since a move takes its entries to another path.
func (s *State) recompile(stale map[string]bool, now int64) (entries []uint64) {
	for _, path := range slices.Collect(maps.Keys(stale)) {
		for _, attachment := range s.Attachments(path) {
			stale[attachment] = true
		}
	}
	// In order, since neighbours are looked up, and later listed, together.
	paths, before := slices.Sorted(maps.Keys(stale)), make(map[uint64]*Entry, len(stale))
	for _, path := range paths {
		if doc := s.docs[path]; doc != nil {
			s.forget(doc)
			for _, entry := range doc.Entries {
				before[entry.ID] = entry
			}
		}
	}
	docs, depths := s.compileAll(paths, now)
	for i, doc := range docs {
		if doc == nil {
			s.ordered.Delete(paths[i])
			continue
		}
		s.layers = max(s.layers, depths[i])
		s.learn(doc)
		for _, entry := range doc.Entries {
			if old := before[entry.ID]; old == nil || old.Text != entry.Text || old.Labels != entry.Labels {
				entries = append(entries, entry.ID)
			}
			delete(before, entry.ID)
		}
	}
	return slices.AppendSeq(entries, maps.Keys(before))
}

// compileAll takes every core for many documents, since the tenant's readers are waiting.
func (s *State) compileAll(paths []string, now int64) (docs []*Doc, depths []int) {
	docs, depths = make([]*Doc, len(paths)), make([]int, len(paths))
	share := max(1024, len(paths)/runtime.GOMAXPROCS(0)+1)
	compile := func(first int) {
		for i := first; i < min(first+share, len(paths)); i++ {
			docs[i], depths[i] = s.compile(paths[i], now, s.history)
		}
	}
	var others sync.WaitGroup
	for first := share; first < len(paths); first += share {
		others.Go(func() { compile(first) })
	}
	compile(0)
	others.Wait()
	return docs, depths
}

func (s *State) learn(doc *Doc) {
	s.countMetadata(doc, 1)
	s.docs[doc.Path] = doc
	s.ordered.Set(doc.Path, doc)
	if doc.due != filter.Forever {
		s.alarms.Set(doc)
	}
	for _, entry := range doc.Entries {
		s.entries[entry.ID] = entry
		for _, part := range entry.Parts {
			s.parts[part.Key] = part
			for _, sight := range s.sights {
				sight.count(part, 1)
			}
		}
	}
}

func (s *State) forget(doc *Doc) {
	s.countMetadata(doc, -1)
	delete(s.docs, doc.Path)
	s.alarms.Delete(doc)
	for _, entry := range doc.Entries {
		delete(s.entries, entry.ID)
		for _, part := range entry.Parts {
			delete(s.parts, part.Key)
			for _, sight := range s.sights {
				sight.count(part, -1)
			}
		}
	}
}

// due returns when the passing of time will next change the state.
func (s *State) due() int64 {
	if doc, found := s.alarms.Min(); found {
		return doc.due
	}
	return filter.Forever
}
