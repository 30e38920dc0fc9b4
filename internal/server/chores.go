package server

import (
	"context"
	"log/slog"
	"time"
)

func (s *Server) startChores() {
	// On SQLite this process is the only writer, and has to ask only in case a commit that failed has happened.
	polls := map[bool]time.Duration{true: 250 * time.Millisecond, false: 10 * time.Second}
	s.every(polls[s.Store.Catalog.Shared()], "follow the catalog", s.Store.Refresh)
	s.every(250*time.Millisecond, "schedule the sources", s.Sources.Tick)
	s.every(500*time.Millisecond, "write the audit trail", s.Audit.Flush)
	s.every(time.Minute, "expire the audit trail", func(ctx context.Context) error { return s.Audit.Expire(ctx, s.Store.Tenants()) })
	s.every(15*time.Second, "note the use of keys", s.Authenticator.Uses.Flush)
	s.every(2*time.Second, "erase deleted text", s.Store.Catalog.Scrub)
	s.every(2*time.Second, "check the indexes", s.Indexes.Maintain)
	s.every(10*time.Second, "run the scheduled suites", s.Eval.RunDue)
	s.every(time.Minute, "end the console's sessions", s.Console.Sweep)
	s.every(time.Hour, "tidy the catalog", s.Store.Catalog.Tidy)
	s.every(2*time.Second, "reach the embedder", func(ctx context.Context) error {
		_ = s.Models.Retry(ctx) // it logs for itself
		return nil
	})
}

// every repeats a chore, with a pause between runs, until the server closes. A run of failures is logged once.
func (s *Server) every(pause time.Duration, name string, chore func(context.Context) error) {
	s.chores.Go(func() {
		for failing := false; ; {
			select {
			case <-s.ctx.Done():
				return
			case <-time.After(pause):
			}
			err := chore(s.ctx)
			if err != nil && !failing && s.ctx.Err() == nil {
				slog.Error("cannot "+name, "error", err)
			}
			failing = err != nil
		}
	})
}
