package console

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// passKind tells links from sessions. The token of either is a tenant's id, a dot and a secret. The catalog keeps its
// hash, so that every replica knows it and no backup gives it away.
type passKind struct {
	name string
	life time.Duration
}

var (
	links    = passKind{"console link", 15 * time.Minute}
	sessions = passKind{"console session", 12 * time.Hour}

	errSignedOut = fault.New(codes.Unauthenticated, "sign in: the link or the session is unknown, used or over")
)

type passes = catalog.Notes[storev1.ConsolePass, *storev1.ConsolePass]

func (s *Service) passes(kind passKind, tenant *state.Tenant) passes {
	return passes{Catalog: s.Store.Catalog, Tenant: tenant.UID, Kind: kind.name}
}

func (s *Service) issue(ctx context.Context, kind passKind, tenant *state.Tenant, user string) (token string, expires int64, err error) {
	token, expires = tenant.ID+"."+rand.Text(), s.Store.Now().Add(kind.life).UnixMicro()
	return token, expires, s.passes(kind, tenant).Put(ctx, auth.HashKey(token), &storev1.ConsolePass{User: user, ExpiresAt: expires})
}

// bearer returns the caller that a pass stands for now, or nil if it has ended.
func (s *Service) bearer(tenant *state.Tenant, pass *storev1.ConsolePass) *auth.Caller {
	if s.Store.Now().UnixMicro() >= pass.ExpiresAt {
		return nil
	}
	return callerFor(tenant, pass.User)
}

// check returns who holds a token. If spend is set, that succeeds only once.
func (s *Service) check(ctx context.Context, kind passKind, token string, spend bool) (*auth.Caller, error) {
	id, _, _ := strings.Cut(token, ".")
	tenant, err := s.Store.Tenant(ctx, id)
	if _, missing := errors.AsType[*fault.Error](err); missing {
		return nil, errSignedOut
	} else if err != nil {
		return nil, err
	}
	kept, hash := s.passes(kind, tenant), auth.HashKey(token)
	pass, err := kept.Get(ctx, hash)
	if err != nil {
		return nil, err
	} else if pass == nil {
		return nil, errSignedOut
	}
	caller := s.bearer(tenant, pass)
	if caller == nil || spend {
		if first, err := kept.Delete(ctx, hash); err != nil {
			return nil, err
		} else if caller == nil || !first {
			return nil, errSignedOut
		}
	}
	return caller, nil
}

// Sweep deletes the links and sessions that have ended, so that a role which is given back does not revive them.
func (s *Service) Sweep(ctx context.Context) (err error) {
	for _, kind := range []passKind{links, sessions} {
		found, failure := catalog.EveryTenants[storev1.ConsolePass](ctx, s.Store.Catalog, kind.name)
		err = errors.Join(err, failure)
		for _, tenant := range s.Store.Tenants() {
			if failure == nil && len(found[tenant.UID]) > 0 {
				err = errors.Join(err, s.sweep(ctx, s.passes(kind, tenant), found[tenant.UID], tenant))
			}
		}
	}
	return err
}

func (s *Service) sweep(ctx context.Context, kept passes, found map[string]*storev1.ConsolePass, tenant *state.Tenant) error {
	// Another replica may have only just given the role behind a pass.
	if err := tenant.Sync(ctx); err != nil {
		return err
	}
	for hash, pass := range found {
		if s.bearer(tenant, pass) == nil {
			if _, err := kept.Delete(ctx, hash); err != nil {
				return err
			}
		}
	}
	return nil
}
