package memory

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestLargeWorkTakesTurnsAndLightWorkPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := newShare(100, 5), make(chan func(), 1)
		first, err := s.reserve(t.Context(), 60)
		require.NoError(t, err)
		go func() {
			release, _ := s.reserve(t.Context(), 1000)
			started <- release
		}()
		synctest.Wait()
		require.Empty(t, started)

		_, err = s.reserve(t.Context(), 5)
		require.NoError(t, err)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = s.reserve(ended, 6)
		require.ErrorIs(t, err, context.Canceled)

		first()
		first()
		second := <-started
		_, ok := s.try(6)
		require.False(t, ok, "what is larger than the share runs alone")
		second()
		_, ok = s.try(100)
		require.True(t, ok)
	})
}
