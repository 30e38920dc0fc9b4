package follow

import (
	"cmp"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/metrics"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// The history of a source's lag.
const (
	sampleSpan = 15 * time.Minute
	maxSamples = 96
)

func seconds(from, to int64) float64 { return max(0, float64(to-from)/1e6) }

// saw notes a change of content, whose lag runs until it is searchable.
func (s *scan) saw(at int64) {
	if s.oldest == 0 || at < s.oldest {
		s.measuring.Lock()
		defer s.measuring.Unlock()
		s.oldest, s.waiting[s] = at, at
	}
}

// sawAccess notes a change of access, which holds as soon as it is stored.
func (s *scan) sawAccess(at int64) { s.accessLag = worse(s.accessLag, new(seconds(at, s.now()))) }

func worse(a, b *float64) *float64 {
	if a == nil || (b != nil && *b > *a) {
		return b
	}
	return a
}

// measure waits for the index, which must not hold up the next scan, and notes the lags.
func (s *scan) measure() {
	defer close(s.measured)
	s.files = nil
	for len(s.written) > 0 && s.Indexes.Wait(s.ctx, s.tenant, s.written).Pending && s.ctx.Err() == nil {
		s.pause(time.Second)
	}
	s.measuring.Lock()
	defer s.measuring.Unlock()
	delete(s.waiting, s)
	if s.ctx.Err() != nil || (s.oldest == 0 && s.accessLag == nil) {
		return
	}
	now, notes := s.now(), s.lags(s.tenant)
	sample := &ambitv1.LagSample{AccessSeconds: s.accessLag}
	sample.At = freshness.Format(time.UnixMicro(now).Truncate(sampleSpan).UnixMicro(), s.zone)
	if s.oldest != 0 {
		sample.ContentSeconds = new(seconds(s.oldest, now))
	}
	lags, err := notes.Get(s.ctx, s.config.Id)
	if err == nil {
		err = notes.Put(s.ctx, s.config.Id, withSample(cmp.Or(lags, &storev1.Lags{Last: &ambitv1.LagSample{}}), sample))
	}
	if err != nil && s.ctx.Err() == nil {
		slog.Warn("a source's lag cannot be noted", "tenant", s.tenant.ID, "source", s.config.Id, "error", err)
	}
}

func withSample(lags *storev1.Lags, sample *ambitv1.LagSample) *storev1.Lags {
	proto.Merge(lags.Last, sample)
	if n := len(lags.History); n > 0 && lags.History[n-1].At == sample.At {
		last := lags.History[n-1]
		last.ContentSeconds, last.AccessSeconds = worse(last.ContentSeconds, sample.ContentSeconds), worse(last.AccessSeconds, sample.AccessSeconds)
	} else {
		lags.History = append(lags.History[max(0, n-maxSamples+1):], sample)
	}
	return lags
}

// waited returns the age in seconds of the oldest change that this replica has seen and not yet made searchable, or nil.
func (r *runner) waited() (age *float64) {
	r.measuring.Lock()
	defer r.measuring.Unlock()
	for _, at := range r.waiting {
		age = worse(age, new(seconds(at, r.now())))
	}
	return age
}

// Gauges gives the metrics of the sources. A tenant's lag is how long a change has waited or, past the target, may have.
func (f *Follower) Gauges(set metrics.Setter) {
	for _, t := range f.Store.Tenants() {
		lag := 0.0
		for _, r := range f.runnersOf(t) {
			sync := r.sync.Load()
			set(metrics.SourceLastSuccess, seconds(0, sync.GetGoodAt()), t.ID, r.config.Id)
			set(metrics.SourceHeldDeletions, float64(sync.GetLast().GetHeld()), t.ID, r.config.Id)
			if since := goodOrFirst(sync); since != 0 && freshness.Past(r.target(nil), since, r.now()) {
				lag = max(lag, seconds(since, r.now()))
			}
			lag = *worse(&lag, r.waited())
		}
		set(metrics.SyncLag, lag, t.ID)
	}
}
