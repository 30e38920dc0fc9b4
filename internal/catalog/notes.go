package catalog

import (
	"context"

	"google.golang.org/protobuf/proto"
)

// Global stands in for a tenant's UID on notes and leases that belong to the whole installation.
const Global = 0

// Notes are one kind of message that is read from the catalog when needed, not mirrored. They go with their tenant.
type Notes[M any, P interface {
	*M
	proto.Message
}] struct {
	Catalog *Catalog
	Tenant  int64
	Kind    string
}

// Put stores a note in place of any with its id.
func (n Notes[M, P]) Put(ctx context.Context, id string, note P) error {
	_, err := n.insert(ctx, id, note, "DO UPDATE SET body = excluded.body")
	return err
}

// Add stores a note unless its id is taken, and reports whether it did.
func (n Notes[M, P]) Add(ctx context.Context, id string, note P) (bool, error) {
	return n.insert(ctx, id, note, "DO NOTHING")
}

func (n Notes[M, P]) insert(ctx context.Context, id string, note P, onConflict string) (bool, error) {
	body, err := proto.Marshal(note)
	if err != nil {
		return false, err
	}
	return n.exec(ctx, "INSERT INTO notes VALUES ($1, $2, $3, $4) ON CONFLICT (tenant, kind, id) "+onConflict, id, body)
}

// Delete removes a note, and reports whether it was there. Of two callers, only one is told so.
func (n Notes[M, P]) Delete(ctx context.Context, id string) (bool, error) {
	return n.exec(ctx, "DELETE FROM notes WHERE tenant = $1 AND kind = $2 AND id = $3", id)
}

func (n Notes[M, P]) exec(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := n.Catalog.writes.ExecContext(ctx, statement, append([]any{n.Tenant, n.Kind}, args...)...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Get returns a note, or nil.
func (n Notes[M, P]) Get(ctx context.Context, id string) (P, error) {
	found, err := n.query(ctx, " AND id = $3", id)
	return found[id], err
}

// All returns every note by its id.
func (n Notes[M, P]) All(ctx context.Context) (map[string]P, error) { return n.query(ctx, "") }

func (n Notes[M, P]) query(ctx context.Context, condition string, args ...any) (map[string]P, error) {
	found := map[string]P{}
	var id string
	var body []byte
	err := each(ctx, n.Catalog.reads, "SELECT id, body FROM notes WHERE tenant = $1 AND kind = $2"+condition,
		append([]any{n.Tenant, n.Kind}, args...), []any{&id, &body}, func() error {
			found[id] = new(M)
			return proto.Unmarshal(body, found[id])
		})
	return found, err
}

// EveryTenants returns the notes of one kind by their tenant and their id, so that a chore asks once for all tenants.
func EveryTenants[M any, P interface {
	*M
	proto.Message
}](ctx context.Context, c *Catalog, kind string) (map[int64]map[string]P, error) {
	found := map[int64]map[string]P{}
	var tenant int64
	var id string
	var body []byte
	err := each(ctx, c.reads, "SELECT tenant, id, body FROM notes WHERE tenant IN (SELECT uid FROM tenants) AND kind = $1",
		[]any{kind}, []any{&tenant, &id, &body}, func() error {
			if found[tenant] == nil {
				found[tenant] = map[string]P{}
			}
			found[tenant][id] = new(M)
			return proto.Unmarshal(body, found[tenant][id])
		})
	return found, err
}
