package state

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/internal/catalog"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// Tx gathers the changes of one Update.
type Tx struct {
	// State is the tenant before the transaction.
	*State
	// Tree, unlike the rest, shows the transaction's own changes.
	Tree
	// Now is the time of all of its changes, in Unix microseconds.
	Now int64

	writes   changes
	contents map[uint64][]byte
	audit    storev1.AuditBatch
	batch    catalog.Batch
}

// Actor is who makes a change, for the audit trail.
type Actor struct{ Agent, KeyID, User string }

func newTx(s *State, now int64) *Tx {
	return &Tx{State: s, Tree: s.copy(), Now: now, writes: changes{}, contents: map[uint64][]byte{}}
}

// PutSettings replaces the tenant's settings, and reports whether they differ.
func (tx *Tx) PutSettings(settings *ambitv1.Tenant) bool { return tx.settings.Put(tx, "", settings) }

// Usage is State.Usage with the transaction's own change.
func (tx *Tx) Usage() *storev1.Usage {
	if usage, found := tx.writes[recordID{tx.usage.kind, ""}]; found {
		return usage.(*storev1.Usage)
	}
	return tx.State.Usage()
}

// PutUsage records what the tenant's use has settled.
func (tx *Tx) PutUsage(change func(*storev1.Usage)) {
	usage := &storev1.Usage{}
	proto.Merge(usage, tx.Usage())
	change(usage)
	tx.usage.Put(tx, "", usage)
}

// PutNode stores a node, which must not be changed afterwards. An empty one is removed. The contents and vectors that
// no document needs any more are erased with it.
func (tx *Tx) PutNode(path string, node *storev1.Node) {
	if node.GetDocument() == nil && node.GetFolder() == nil && node.GetContentSequence()|node.GetAccessSequence() == 0 {
		if tx.Node(path) != nil {
			tx.set(path, nil)
			tx.writes[recordID{nodeKind, path}] = nil
		}
		return
	}
	tx.set(path, node)
	tx.writes[recordID{nodeKind, path}] = node
}

// PutContent stores a new version's content, a marshalled storev1.Content, if the version is there at the end.
func (tx *Tx) PutContent(version uint64, content []byte) { tx.contents[version] = content }

// PutVectors keeps some vectors of documents that exist, and erases some that they no longer use.
func (tx *Tx) PutVectors(vectors, unused []catalog.Vector) {
	tx.batch.Vectors, tx.batch.Unused = append(tx.batch.Vectors, vectors...), append(tx.batch.Unused, unused...)
}

// Audit adds an event to the audit trail, in this transaction.
func (tx *Tx) Audit(by Actor, action, target, detail string) {
	tx.audit.Events = append(tx.audit.Events, &ambitv1.AuditEvent{
		At: tx.Now, Action: action, Agent: by.Agent, KeyId: by.KeyID, User: by.User, Target: target, Detail: detail,
	})
}

// Detail spells a message as the audit trail keeps it.
func Detail(message proto.Message) string {
	text, _ := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	return string(text)
}

// finish returns what the catalog must write.
func (tx *Tx) finish() (batch *catalog.Batch, err error) {
	batch = &tx.batch
	batch.At = tx.Now
	var before []*storev1.Document
	documents, versions := map[uint64]bool{}, map[uint64]bool{}
	for id, row := range tx.writes {
		record := catalog.Record{Kind: id.kind, ID: id.id, Gone: row == nil}
		if row != nil {
			if record.Body, err = proto.Marshal(row); err != nil {
				return nil, err
			}
		}
		batch.Records = append(batch.Records, record)
		if id.kind != nodeKind {
			continue
		}
		if doc := tx.State.Node(id.id).GetDocument(); doc != nil {
			before = append(before, doc)
		}
		doc := tx.Node(id.id).GetDocument()
		documents[doc.GetId()] = true
		for _, v := range doc.GetVersions() {
			versions[v.Id] = true
		}
	}
	for _, doc := range before {
		if !documents[doc.Id] {
			batch.DropVectors = append(batch.DropVectors, doc.Id)
		}
		for _, v := range doc.Versions {
			if !versions[v.Id] {
				batch.DropContents = append(batch.DropContents, v.Id)
			}
		}
	}
	for id, body := range tx.contents {
		if versions[id] {
			batch.Contents = append(batch.Contents, catalog.Content{ID: id, Body: body})
		}
	}
	batch.Audit, err = proto.Marshal(&tx.audit)
	return batch, err
}
