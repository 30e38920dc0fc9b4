//go:build linux

package endurance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/internal/server/servertest"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const documents, writers, chunksEach = 32, 4, 3

// form is a document after one event. Its version is 0 while it does not exist.
type form struct {
	version int
	public  bool
}

// history holds each form that a document was asked to take. Only the last can lack an acknowledgement.
type history struct {
	forms        []form
	acknowledged int
}

// load updates, hides, shows, deletes and searches documents, and checks each answer against what was acknowledged.
type load struct {
	t                          *testing.T
	nodes                      atomic.Pointer[[]*node]
	writes, searches, failures atomic.Int64
	stopping                   atomic.Bool
	running                    sync.WaitGroup
	// pace is how long each writer and searcher rests between its calls, in nanoseconds.
	pace atomic.Int64

	mu        sync.Mutex
	histories [documents]history
}

func startLoad(t *testing.T, nodes ...*node) *load {
	l := &load{t: t}
	for i := range l.histories {
		l.histories[i].forms = []form{{}}
	}
	l.nodes.Store(&nodes)
	t.Cleanup(l.stop)
	l.resume()
	return l
}

func (l *load) resume() {
	l.stopping.Store(false)
	for w := range writers + 2 {
		random := rand.New(rand.NewPCG(uint64(w), uint64(l.writes.Load())))
		l.running.Go(func() {
			for !l.stopping.Load() && !l.t.Failed() {
				nodes := *l.nodes.Load()
				n := nodes[random.IntN(len(nodes))]
				var err error
				if w < writers {
					err = l.write(n, w+writers*random.IntN(documents/writers), random)
				} else {
					_, err = l.search(n)
				}
				if code := status.Code(err); code == codes.Unavailable || code == codes.Canceled {
					l.failures.Add(1)
					time.Sleep(20 * time.Millisecond)
				} else if err != nil {
					l.t.Error(err)
				}
				time.Sleep(time.Duration(l.pace.Load()))
			}
		})
	}
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}

// await returns after so many more acknowledged writes, and a search.
func (l *load) await(writes int) {
	l.t.Helper()
	goal, searches := l.writes.Load()+int64(writes), l.searches.Load()
	eventually(l.t, "writes and searches succeed", func() bool { return l.writes.Load() >= goal && l.searches.Load() > searches })
}

func (l *load) snapshot() [documents]history {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.histories
}

// confirm requires that the catalog has a document as it was last acknowledged, or as it was asked for since.
func (l *load) confirm(n *node, doc int) (stored form, err error) {
	answer, err := n.api().GetDocument(n.admin, &ambitv1.GetDocumentRequest{Tenant: "acme", Path: fmt.Sprint("/", doc)})
	if err != nil && status.Code(err) != codes.NotFound {
		return stored, err
	}
	if err == nil {
		_, _ = fmt.Sscan(answer.Hash, &stored.version)
		stored.public = answer.Access.GetPublic()
	}
	if h := l.snapshot()[doc]; !slices.Contains(h.forms[h.acknowledged:], stored) {
		return stored, fmt.Errorf("an acknowledged event is lost: document %d is %+v, not %+v", doc, stored, h.forms[h.acknowledged:])
	}
	return stored, nil
}

// write sends a document's next event, or its last one again if that had no answer.
func (l *load) write(n *node, doc int, random *rand.Rand) error {
	if _, err := l.confirm(n, doc); err != nil {
		return err
	}
	l.mu.Lock()
	h := &l.histories[doc]
	last := h.forms[h.acknowledged]
	if h.acknowledged == len(h.forms)-1 {
		choices := []form{{len(h.forms), true}, {len(h.forms), true}, {last.version, !last.public}, {}}
		if last.version == 0 {
			choices = choices[:1]
		}
		h.forms = append(h.forms, choices[random.IntN(len(choices))])
	}
	next := h.forms[len(h.forms)-1]
	l.mu.Unlock()

	path := fmt.Sprint("/", doc)
	event := servertest.Note(path, "")
	switch upsert := event.GetUpsert(); next.version {
	case 0:
		event = servertest.Deletion(path)
	case last.version:
		event = servertest.Sharing(path, next.public)
	default:
		upsert.Hash = fmt.Sprint(next.version)
		for i := range chunksEach {
			upsert.Chunks = append(upsert.Chunks, &ambitv1.Chunk{
				Text: fmt.Sprintln("note", doc, next.version, i), Vector: []float32{1, float32(doc), float32(i), 0},
			})
		}
	}
	if _, err := n.api().PushEvents(n.admin, &ambitv1.PushEventsRequest{Tenant: "acme", Events: []*ambitv1.Event{event}}); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	h.acknowledged++
	l.writes.Add(1)
	return nil
}

// search requires that each hit was visible at some time during the search, and returns their number.
func (l *load) search(n *node) (int, error) {
	before := l.snapshot()
	answer, err := n.api().Search(n.admin, &ambitv1.SearchRequest{Tenant: "acme", User: "li", Query: "note", Vector: []float32{1, 1, 1, 1}, TopK: 200})
	if err != nil {
		return 0, err
	}
	after, versions := l.snapshot(), map[int]int{}
	for _, hit := range answer.Hits {
		var doc, version int
		if _, err := fmt.Sscanf(hit.Text, "note %d %d", &doc, &version); err != nil || hit.Path != fmt.Sprint("/", doc) {
			return 0, fmt.Errorf("a garbled hit: %v", hit)
		}
		if allowed := after[doc].forms[before[doc].acknowledged:]; !slices.Contains(allowed, form{version, true}) {
			return 0, fmt.Errorf("a stale hit: version %d of document %d, which is %+v", version, doc, allowed)
		}
		if other, found := versions[doc]; found && other != version {
			return 0, fmt.Errorf("versions %d and %d of document %d in one answer", other, version, doc)
		}
		versions[doc] = version
	}
	l.searches.Add(1)
	return len(answer.Hits), nil
}

// converge stops the load, and waits until each node, unaided, finds all that it should and holds nothing else.
func (l *load) converge() {
	l.t.Helper()
	l.stop()
	for _, n := range *l.nodes.Load() {
		stored, visible := 0, 0
		for doc := range documents {
			form, err := l.confirm(n, doc)
			require.NoError(l.t, err)
			if stored += min(form.version, 1) * chunksEach; form.public {
				visible += chunksEach
			}
		}
		want := fmt.Sprintf("%d chunks, as the catalog says", stored)
		eventually(l.t, "the index has "+want, func() bool {
			found, err := l.search(n)
			require.NotEqual(l.t, codes.Unknown, status.Code(err), "%v", err)
			if err != nil || found != visible {
				return false
			}
			diagnosis, err := n.api().Diagnose(n.admin, &ambitv1.DiagnoseRequest{})
			return err == nil && diagnosis.Healthy && slices.ContainsFunc(diagnosis.Findings, func(f *ambitv1.Finding) bool { return f.Detail == want })
		})
	}
	l.t.Logf("so far: %d acknowledged writes, %d searches, %d calls that failed", l.writes.Load(), l.searches.Load(), l.failures.Load())
}
