package transport

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
)

// limits holds a token bucket for each key whose agent has a rate limit.
type limits struct {
	buckets sync.Map
	// swept is when full buckets were last dropped, in Unix seconds.
	swept atomic.Int64
}

type keyName struct {
	tenant int64
	id     string
}

// spend takes one call from the caller's key. A key may save up a second's worth.
func (l *limits) spend(caller *auth.Caller) error {
	perSecond := caller.Agent.GetCallsPerSecond()
	if perSecond == 0 || caller.KeyID == "" {
		return nil
	}
	name := keyName{caller.Tenant.UID, caller.KeyID}
	bucket, found := l.buckets.Load(name)
	if !found || bucket.(*rate.Limiter).Limit() != rate.Limit(perSecond) {
		bucket = rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(min(perSecond, math.MaxInt32))))
		l.sweep(time.Now())
		l.buckets.Store(name, bucket)
	}
	if !bucket.(*rate.Limiter).Allow() {
		return fault.New(codes.ResourceExhausted, "this key may make %g calls a second: slow down, or raise calls_per_second on agent %q",
			perSecond, caller.Agent.GetId())
	}
	return nil
}

// sweep drops, once a minute at most, the buckets that are as full as new ones, such as those of revoked keys.
func (l *limits) sweep(now time.Time) {
	if last := l.swept.Load(); now.Unix()-last < 60 || !l.swept.CompareAndSwap(last, now.Unix()) {
		return
	}
	for name, bucket := range l.buckets.Range {
		if b := bucket.(*rate.Limiter); b.TokensAt(now) >= float64(b.Burst()) {
			l.buckets.CompareAndDelete(name, bucket)
		}
	}
}
