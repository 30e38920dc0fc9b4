package transport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/internal/metrics"
)

// The guard needs the whole request. This file looks at the headers alone, so that a caller with no valid key cannot
// make the server hold a large one. It admits nobody: that is for the guard.

const (
	// keylessBytes is what the server reads of an HTTP body, or of a gRPC connection, without a valid key.
	keylessBytes   = 256 << 10
	maxHeaderBytes = 64 << 10
	// uploadTime is how long a large body may take to arrive, as others may be waiting for its memory.
	uploadTime = 10 * time.Minute
)

// familiar holds the hashes of the keys that were valid within the last minute.
type familiar struct {
	mu     sync.Mutex
	hashes map[[sha256.Size]byte]bool
	since  time.Time
}

func (f *familiar) knows(hash [sha256.Size]byte, learn bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.since) > time.Minute {
		f.hashes, f.since = map[[sha256.Size]byte]bool{}, time.Now()
	}
	if learn {
		f.hashes[hash] = true
	}
	return f.hashes[hash]
}

// recognize fails unless an Authorization header holds a key that is valid, or just was.
func (s *Services) recognize(ctx context.Context, header string) error {
	key := Bearer(header)
	hash := sha256.Sum256([]byte(key))
	if s.familiar.knows(hash, false) {
		return nil
	}
	// On gRPC the whole connection waits for this.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := s.authenticator.Authenticate(ctx, key, "")
	s.familiar.knows(hash, err == nil)
	return err
}

// Keyless names HTTP routes whose callers have another proof than a key. Their handlers must hold no large body in
// memory before they have checked it.
func (s *Services) Keyless(patterns ...string) {
	for _, pattern := range patterns {
		s.keyless.Handle(pattern, http.NotFoundHandler())
	}
}

func (s *Services) isKeyless(r *http.Request) bool {
	_, pattern := s.keyless.Handler(r)
	return pattern != ""
}

// screen refuses a large HTTP request that has no valid key, before its body is read, and has others take turns.
func (s *Services) screen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit := int64(MaxMessageBytes)
		if (r.ContentLength < 0 || r.ContentLength > keylessBytes) && !s.isKeyless(r) {
			err := s.recognize(r.Context(), r.Header.Get("Authorization"))
			if err != nil && r.ContentLength > 0 {
				refuse(w, fault.Public(r.Context(), "HTTP", err))
				return
			} else if err != nil {
				limit = keylessBytes
			}
		}
		if r.ContentLength > limit {
			refuse(w, fault.Invalid("a request may have at most %d MB: send fewer events at once", MaxMessageBytes>>20))
			return
		}
		if r.ContentLength > memory.LargeRequest && !s.isKeyless(r) {
			ctx, release, err := memory.AwaitBody(r.Context(), r.ContentLength)
			if err != nil {
				refuse(w, fault.Public(ctx, "HTTP", err))
				return
			}
			defer release()
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTime)) // net/http lifts it after the body
			r = r.WithContext(ctx)
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		next.ServeHTTP(w, r)
	})
}

func refuse(w http.ResponseWriter, err error) {
	body, _ := protojson.Marshal(status.Convert(err).Proto())
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(runtime.HTTPStatusFromCode(status.Code(err)))
	_, _ = w.Write(body)
}

// tap refuses a gRPC call that has no valid key, before its message is read.
func (s *Services) tap(ctx context.Context, info *tap.Info) (_ context.Context, err error) {
	m := s.methods[info.FullMethodName]
	if m == nil {
		return ctx, nil // health checks and reflection, within the connection's ration
	}
	if err = s.recognize(ctx, cmp.Or(info.Header["authorization"]...)); status.Code(err) == codes.Unauthenticated {
		_, call := metrics.StartCall(ctx, m.name)
		call.End(codes.Unauthenticated)
		return ctx, err
	}
	if caller, found := peer.FromContext(ctx); found && err == nil {
		if address, rationed := caller.Addr.(rationedAddr); rationed {
			address.conn.trusted.Store(true)
		}
	}
	return ctx, nil
}

// rationing gives out connections that are cut off after keylessBytes, unless tap has seen a valid key on them.
type rationing struct{ net.Listener }

func (l rationing) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &rationedConn{Conn: conn}, nil
}

type rationedConn struct {
	net.Conn
	trusted atomic.Bool
	read    int
}

// rationedAddr leads from a call to its connection.
type rationedAddr struct {
	net.Addr
	conn *rationedConn
}

func (c *rationedConn) RemoteAddr() net.Addr { return rationedAddr{c.Conn.RemoteAddr(), c} }

func (c *rationedConn) Read(buffer []byte) (int, error) {
	if c.read > keylessBytes && !c.trusted.Load() {
		time.Sleep(250 * time.Millisecond) // so that the refusal of the call reaches the caller first
		return 0, errors.New("too much was sent without a valid key")
	}
	n, err := c.Conn.Read(buffer)
	c.read += n
	return n, err
}
