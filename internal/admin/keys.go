package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const minSecretBytes = 24

// NewSecret returns a random key.
func NewSecret() string { return "ambit_" + strings.ToLower(rand.Text()) }

func describeKey(key *storev1.Key, secret string, zone *time.Location) *ambitv1.Key {
	return &ambitv1.Key{
		Id: key.Id, Key: secret, Agent: key.Agent, User: key.User, CreatedAt: freshness.Format(key.CreatedAt, zone),
		ExpiresAt: freshness.FormatEnd(freshness.Always.EndBy(key.ExpiresAt).Until, zone),
	}
}

// putKey stores a key under its secret. One that is there already keeps its id.
func putKey(tx *state.Tx, by state.Actor, secret string, key *storev1.Key) (*ambitv1.Key, error) {
	hash := auth.HashKey(secret)
	key.Id, key.CreatedAt = strings.ToLower(rand.Text()[:12]), tx.Now
	if old := tx.Keys.Get(hash); old != nil {
		if old.Agent != key.Agent {
			return nil, errSecretInUse
		}
		key.Id, key.CreatedAt = old.Id, old.CreatedAt
	}
	if tx.Keys.Put(tx, hash, key) {
		tx.Audit(by, "create_key", key.Id, state.Detail(describeKey(key, "", tx.Zone)))
	}
	return describeKey(key, secret, tx.Zone), nil
}

var errSecretInUse = fault.Invalid("that key cannot be used: choose another, or leave it out for a random one")

// revoke deletes the keys that match, and reports whether there were any.
func revoke(tx *state.Tx, by state.Actor, match func(*storev1.Key) bool) (found bool) {
	for hash, key := range tx.Keys.All() {
		if match(key) {
			found = tx.Keys.Delete(tx, hash)
			tx.Audit(by, "revoke_key", key.Id, "")
		}
	}
	return found
}

// CreateKey makes a key for an agent.
func (a *Agents) CreateKey(ctx context.Context, request *ambitv1.CreateKeyRequest) (made *ambitv1.Key, err error) {
	secret := cmp.Or(request.Key, NewSecret())
	if len(secret) < minSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fault.Invalid("a key of your own needs at least %d ASCII characters, and no spaces", minSecretBytes)
	}
	owner, err := a.Catalog.KeyOwner(ctx, auth.HashKey(secret))
	if err == nil && owner.UID != auth.From(ctx).Tenant.UID {
		return nil, errSecretInUse
	} else if err != nil && !errors.Is(err, catalog.ErrNoTenant) {
		return nil, err
	}
	err = update(ctx, func(tx *state.Tx, by state.Actor) (err error) {
		key := &storev1.Key{Agent: request.Agent, User: request.User}
		if tx.Agents.Get(key.Agent) == nil {
			return agents.missing(key.Agent)
		}
		if key.User != "" && tx.Users.Get(key.User) == nil {
			return users.missing(key.User)
		}
		if key.ExpiresAt, err = freshness.ParseEnd("expires_at", request.ExpiresAt, tx.Zone); err != nil {
			return fault.Invalid("%v", err)
		}
		made, err = putKey(tx, by, secret, key)
		return err
	})
	return made, err
}

// ListKeys returns an agent's keys, oldest first, without their secrets.
func (a *Agents) ListKeys(ctx context.Context, request *ambitv1.ListKeysRequest) (*ambitv1.ListKeysResponse, error) {
	if _, err := agents.get(ctx, request.Agent); err != nil {
		return nil, err
	}
	used, err := a.Uses.Last(ctx, auth.From(ctx).Tenant)
	if err != nil {
		return nil, err
	}
	response := &ambitv1.ListKeysResponse{}
	auth.From(ctx).Tenant.Read(func(s *state.State, _ int64) {
		var keys []*storev1.Key
		for _, key := range s.Keys.All() {
			if key.Agent == request.Agent {
				keys = append(keys, key)
			}
		}
		slices.SortFunc(keys, func(a, b *storev1.Key) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
		for _, key := range keys {
			listed := describeKey(key, "", s.Zone)
			if at := used[key.Id]; at != nil {
				listed.LastUsedAt = freshness.Format(at.Value, s.Zone)
			}
			response.Keys = append(response.Keys, listed)
		}
	})
	return response, nil
}

func noKey(agent, id string) error { return fault.NotFound("agent %q has no key %q", agent, id) }

// RotateKey makes a key like an old one, which then lasts only for the overlap.
func (*Agents) RotateKey(ctx context.Context, request *ambitv1.RotateKeyRequest) (made *ambitv1.Key, err error) {
	overlap, err := time.ParseDuration(cmp.Or(request.Overlap, "24h"))
	if err != nil || overlap < 0 {
		return nil, fault.Invalid("overlap is %q, but must be a duration such as 30m or 24h", request.Overlap)
	}
	err = update(ctx, func(tx *state.Tx, by state.Actor) (err error) {
		for hash, key := range tx.Keys.All() {
			if key.Agent != request.Agent || key.Id != request.Id {
				continue
			}
			old, next := proto.CloneOf(key), proto.CloneOf(key)
			old.ExpiresAt = new(freshness.Always.EndBy(key.ExpiresAt).EndBy(new(tx.Now + overlap.Microseconds())).Until)
			if key.Lifetime == nil {
				old.Lifetime = new(*cmp.Or(key.ExpiresAt, &key.CreatedAt) - key.CreatedAt)
			}
			// The new key lasts as long as the old one was made to, also when the call is repeated.
			if next.ExpiresAt, next.Lifetime = nil, nil; *old.Lifetime != 0 {
				next.ExpiresAt = new(tx.Now + *old.Lifetime)
			}
			tx.Keys.Put(tx, hash, old)
			tx.Audit(by, "rotate_key", key.Id, "")
			made, err = putKey(tx, by, NewSecret(), next)
			return err
		}
		return noKey(request.Agent, request.Id)
	})
	return made, err
}

// RevokeKey ends a key at once.
func (*Agents) RevokeKey(ctx context.Context, request *ambitv1.RevokeKeyRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, update(ctx, func(tx *state.Tx, by state.Actor) error {
		if !revoke(tx, by, func(key *storev1.Key) bool { return key.Agent == request.Agent && key.Id == request.Id }) {
			return noKey(request.Agent, request.Id)
		}
		return nil
	})
}
