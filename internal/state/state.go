// Package state mirrors the catalog's records in memory, compiled for the policy, and is the one way to change them.
//
// Three rules make an acknowledged change hold at once, on every replica:
//
//  1. A change is acknowledged only after it is durable and this process's mirror has it.
//  2. Every request starts with Store.Tenant, which brings the mirror up to the catalog's revision or fails.
//  3. A tenant's time never runs behind its last change, so a replica with a slow clock cannot see before it.
package state

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts that have no zone database

	"github.com/tidwall/btree"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// State is one tenant at one revision. It may be read only inside Tenant.Read or Tenant.Update, but the messages,
// documents and parts that it gives out never change, and may be kept.
type State struct {
	Revision int64
	Zone     *time.Location
	Tree
	Users   Table[*ambitv1.User]
	Groups  Table[*ambitv1.Group]
	Agents  Table[*ambitv1.Agent]
	Keys    Table[*storev1.Key] // by the hex SHA-256 of the secret
	Sources Table[*ambitv1.Source]
	Ledger  Table[*storev1.Holding] // by LedgerID

	UserAccounts, GroupAccounts Accounts
	// Roots holds, by source, the list in the access file at the source's root.
	Roots Table[*ambitv1.Access]

	settings Table[*ambitv1.Tenant]
	usage    Table[*storev1.Usage]
	tables   map[string]table

	// The rest is derived from the records.
	changedAt int64
	parents   map[string][]string
	agents    map[string]*acl.Agent
	rules     []*acl.Rules // the agents' distinct read rules, in order of id
	history   bool
	layers    int
	docs      map[string]*Doc
	entries   map[uint64]*Entry
	parts     map[uint64]*Part
	metadata  map[string]map[string]int32 // how many versions have each value of each key
	alarms    *btree.BTreeG[*Doc]         // the documents that time will change, soonest first

	orderedMu sync.Mutex // held by readers, as taking a copy writes to the original
	ordered   btree.Map[string, *Doc]

	sightsMu sync.Mutex // held by readers; a writer has the whole state to itself
	sights   map[string]*sight
	sums     map[viewer]uint64
}

const nodeKind = "node"

func newState() *State {
	s := &State{
		Zone: time.UTC, Tree: Tree{&btree.Map[string, *storev1.Node]{}, &btree.Set[string]{}},
		tables: map[string]table{}, parents: map[string][]string{}, agents: map[string]*acl.Agent{}, layers: 1,
		docs: map[string]*Doc{}, entries: map[uint64]*Entry{}, parts: map[uint64]*Part{}, sights: map[string]*sight{},
		sums: map[viewer]uint64{}, metadata: map[string]map[string]int32{},
		alarms: btree.NewBTreeGOptions(func(a, b *Doc) bool {
			return a.due < b.due || (a.due == b.due && a.Path < b.Path)
		}, btree.Options{NoLocks: true}),
	}
	s.Users.aliases = foldedID
	// These names are stored.
	s.settings.named("settings", s.tables)
	s.usage.named("usage", s.tables)
	s.Users.named("user", s.tables)
	s.Groups.named("group", s.tables)
	s.UserAccounts.named("user", s.tables)
	s.GroupAccounts.named("group", s.tables)
	s.Agents.named("agent", s.tables)
	s.Keys.named("key", s.tables)
	s.Sources.named("source", s.tables)
	s.Roots.named("source_root", s.tables)
	s.Ledger.named("ledger", s.tables)
	return s
}

// Settings returns the tenant's settings.
func (s *State) Settings() *ambitv1.Tenant { return s.settings.Get("") }

// Usage returns what the tenant's use has settled, which may be nil.
func (s *State) Usage() *storev1.Usage { return s.usage.Get("") }

// Agent returns an agent, compiled, or nil.
func (s *State) Agent(id string) *acl.Agent { return s.agents[id] }

// Principal resolves a user's groups.
func (s *State) Principal(agent *acl.Agent, user *ambitv1.User) *acl.Principal {
	return acl.NewPrincipal(s.Settings(), agent, user, s.parents)
}

// Layers returns a number of access lists that no part exceeds.
func (s *State) Layers() int { return s.layers }

// History reports whether past versions have parts.
func (s *State) History() bool { return s.history }

// Doc returns the document at a path, or nil. It is not checked against any caller.
func (s *State) Doc(path string) *Doc { return s.docs[path] }

// Holder returns the document at or above a path, or nil. It is not checked against any caller.
func (s *State) Holder(path string) *Doc {
	doc := s.docs[path]
	for above := range acl.Folders(path) {
		doc = cmp.Or(doc, s.docs[above])
	}
	return doc
}

// Entries returns every entry by its id. The map must not be changed or kept.
func (s *State) Entries() map[uint64]*Entry { return s.entries }

// Part returns the part that an index knows by this key, or nil.
func (s *State) Part(key uint64) *Part { return s.parts[key] }

// PartByID returns the part with this ID, or nil.
func (s *State) PartByID(id uint64) *Part {
	if part := s.parts[id&^pastBit]; part != nil {
		return part
	}
	return s.parts[id|pastBit]
}

// Owner returns the source whose mount holds the path, or nil.
func (s *State) Owner(path string) *ambitv1.Source {
	for _, source := range s.Sources.All() {
		if acl.Within(path, source.Mount) {
			return source
		}
	}
	return nil
}

// Current returns the version in force at a time, or nil.
func (d *Doc) Current(at int64) *storev1.Version {
	if i := slices.IndexFunc(d.Windows, func(w freshness.Window) bool { return w.Holds(at) }); i >= 0 {
		return d.Versions[i]
	}
	return nil
}

// Title returns a version's title or, if it has none, the document's name.
func (d *Doc) Title(v *storev1.Version) string {
	if v.GetTitle() != "" {
		return v.Title
	}
	return d.Path[strings.LastIndexByte(d.Path, '/')+1:]
}
