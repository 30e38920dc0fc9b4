// Package server puts Ambit's parts together.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ambit-rag/ambit/acl/live"
	"github.com/ambit-rag/ambit/eval"
	"github.com/ambit-rag/ambit/freshness/follow"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/audit"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/console"
	"github.com/ambit-rag/ambit/internal/embed"
	"github.com/ambit-rag/ambit/internal/models"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/internal/transport"
	"github.com/ambit-rag/ambit/retrieval/gate"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// Options say what a server is made of.
type Options struct {
	// Data is the folder of the SQLite catalog and the embedded index.
	Data string
	// Catalog is a PostgreSQL URL and Index is a Qdrant URL, each in place of the one in Data.
	Catalog, Index string
	AdminKey       string
	Embedder       models.Source
	Reranker       embed.Reranker
	// Now is the clock by which versions start and end. The default is the real one.
	Now func() time.Time
	// WrapIndex, if set, stands between the server and its index, so that tests can make that fail or stall.
	WrapIndex func(index.Backend) index.Backend
}

// Server is one replica.
type Server struct {
	// Services is also a connection for the generated clients, from inside the process.
	Services      *transport.Services
	Authenticator *auth.Authenticator
	Store         *state.Store
	Indexes       *indexer.Indexer
	Models        *models.Holder
	Audit         *audit.Log
	Gates         *gate.Keeper
	Eval          *eval.Service
	Sources       *follow.Follower
	Console       *console.Service

	storage
	routes *http.ServeMux
	ctx    context.Context // ends at Close
	stop   context.CancelFunc
	chores sync.WaitGroup
}

// Open returns a server that is ready to answer. An embedder that cannot be reached does not stop it.
func Open(ctx context.Context, options Options) (_ *Server, err error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	var stored storage
	if err := stored.open(ctx, options); err != nil {
		return nil, errors.Join(err, stored.close())
	}
	cat := stored.catalog
	s := &Server{
		Store: state.New(cat, options.Now), Models: models.New(cat, options.Embedder), Audit: audit.NewLog(cat),
		storage: stored, routes: http.NewServeMux(),
	}
	s.ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.Indexes = indexer.New(s.Store, s.backend, s.Models)
	s.Sources = &follow.Follower{Store: s.Store, Indexes: s.Indexes, Data: options.Data}
	s.Store.Watch(s.Sources)
	s.Gates = &gate.Keeper{Audit: s.Audit, Live: live.NewChecker(options.Now), SourceNotice: s.Sources.Notice}
	s.Authenticator = auth.NewAuthenticator(s.Store, options.AdminKey)
	s.Services = transport.NewServices(s.Authenticator)
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if err := s.register(options); err != nil {
		return nil, err
	}
	_ = s.Models.Check(ctx) // it logs a failure, and a chore tries again
	if err := s.Store.Refresh(ctx); err != nil {
		return nil, err
	}
	for _, tenant := range s.Store.Tenants() {
		if err := s.Indexes.Opened(ctx, tenant); err != nil {
			slog.Warn("a tenant cannot search yet", "tenant", tenant.ID, "error", err)
		}
	}
	s.startChores()
	return s, ctx.Err()
}

// Serve answers gRPC and HTTP on the listener until the context ends. certificate may be nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate *tls.Config) error {
	return s.Services.Serve(ctx, listener, s.routes, certificate)
}

// Close stops the background work, writes what the audit trail still holds, and frees the storage.
func (s *Server) Close() error {
	s.stop()
	s.chores.Wait()
	s.Sources.Close()
	s.Indexes.Close()
	s.Models.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return errors.Join(s.Audit.Flush(ctx), s.Authenticator.Uses.Flush(ctx), s.close())
}

// ready leaves the index out: while that is down, a replica must still be sent revocations.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := s.Store.Catalog.Ping(ctx); err != nil {
		slog.Warn("not ready", "error", err)
		http.Error(w, "the catalog cannot be reached", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ready\n"))
}
