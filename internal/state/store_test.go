package state_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// A commit that reports a failure may have happened. A second store on the catalog plays that commit here.
func TestTheMirrorAsksTheCatalogAfterAFailedCommit(t *testing.T) {
	shared, err := catalog.OpenSQLite(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer shared.Close()
	store := state.New(shared, time.Now)
	tenant, err := store.Create(t.Context(), &ambitv1.Tenant{Id: "t"}, state.Actor{})
	require.NoError(t, err)
	put := func(tx *state.Tx) error {
		tx.Users.Put(tx, "li", &ambitv1.User{Id: "li"})
		return nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	require.Error(t, tenant.Update(ctx, func(tx *state.Tx) error {
		cancel()
		return put(tx)
	}))
	twin, err := state.New(shared, time.Now).Tenant(t.Context(), "t")
	require.NoError(t, err)
	require.NoError(t, twin.Update(t.Context(), put))

	require.NoError(t, tenant.Sync(t.Context()))
	tenant.Read(func(s *state.State, _ int64) { require.NotNil(t, s.Users.Get("li")) })
}
