package auth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc/codes"

	"github.com/ambit-rag/ambit/internal/fault"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// keysMaxAge is the longest that a signing key is trusted after its issuer has withdrawn it. A new key is fetched with
// the first token that needs it.
const keysMaxAge = 5 * time.Minute

var errIssuer = fault.New(codes.Unavailable, "the tenant's OIDC issuer cannot be reached, and the server's log says why")

// issuers holds what each issuer has lately said of itself.
type issuers struct {
	known   sync.Map // of discovery, by URL
	fetches singleflight.Group
}

type discovery struct {
	provider *oidc.Provider
	at       time.Time
}

// Provider returns the tenant's issuer, as it described itself at most keysMaxAge ago.
func (a *Authenticator) Provider(ctx context.Context, settings *ambitv1.Oidc) (*oidc.Provider, error) {
	issuer, now := settings.GetIssuer(), a.store.Now()
	if issuer == "" {
		return nil, fault.New(codes.Unauthenticated, "the tenant accepts no user tokens: set its oidc.issuer")
	}
	if known, found := a.issuers.known.Load(issuer); found && now.Sub(known.(discovery).at) < keysMaxAge {
		return known.(discovery).provider, nil
	}
	provider, err, _ := a.issuers.fetches.Do(issuer, func() (any, error) {
		provider, err := oidc.NewProvider(IssuerContext(context.WithoutCancel(ctx)), issuer)
		if err != nil {
			slog.Warn("cannot discover an OIDC issuer", "issuer", issuer, "error", err)
			return nil, errIssuer
		}
		a.issuers.known.Store(issuer, discovery{provider, now})
		return provider, nil
	})
	if err != nil {
		return nil, err
	}
	return provider.(*oidc.Provider), nil
}

var issuerClient = &http.Client{Timeout: 5 * time.Second, Transport: privateOnly{}}

// IssuerContext returns a context under which the OIDC and OAuth libraries call an issuer only in private.
func IssuerContext(ctx context.Context) context.Context { return oidc.ClientContext(ctx, issuerClient) }

// privateOnly keeps a redirect or a jwks_uri from leading to where keys could be swapped on the way.
type privateOnly struct{}

func (privateOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if !Private(r.URL) {
		return nil, errors.New("an issuer must use https")
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Private reports whether nobody else can read or change what is exchanged with an http or https URL.
func Private(u *url.URL) bool { return u.Scheme == "https" || Loopback(u) }

// Loopback reports whether a URL names this machine.
func Loopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || address.IsLoopback()
}
