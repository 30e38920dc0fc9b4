package transport

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

func TestOnlyBucketsThatHaveFilledAreDropped(t *testing.T) {
	var l limits
	fast, slow := rate.NewLimiter(1, 1), rate.NewLimiter(0.001, 1)
	require.True(t, fast.Allow() && slow.Allow())
	l.buckets.Store("fast", fast)
	l.buckets.Store("slow", slow)
	l.sweep(time.Now().Add(time.Minute))
	require.Equal(t, map[any]any{"slow": slow}, maps.Collect(l.buckets.Range))
}
