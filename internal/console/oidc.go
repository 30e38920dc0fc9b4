package console

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/internal/transport"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// loginCookie holds a login in progress: the tenant, the state, the nonce and the PKCE verifier. The server keeps
// nothing until the provider has vouched for someone.
const (
	loginCookie = "ambit_login"
	loginLife   = 10 * time.Minute
)

var (
	// errNoProvider also stands for a tenant that does not exist.
	errNoProvider = errors.New("the tenant has no oidc.client_id")
	errNoRole     = errors.New("the user is not an active one with a console role")
)

// provider is a tenant's OIDC provider, with the console as its client.
type provider struct {
	oauth2.Config
	tenant   *state.Tenant
	settings *ambitv1.Oidc
}

func (s *Service) provider(r *http.Request, tenantID string) (*provider, error) {
	tenant, err := s.Store.Tenant(r.Context(), tenantID)
	if _, missing := errors.AsType[*fault.Error](err); missing {
		return nil, errNoProvider
	} else if err != nil {
		return nil, err
	}
	var settings *ambitv1.Oidc
	if tenant.Read(func(s *state.State, _ int64) { settings = s.Settings().GetOidc() }); settings.GetClientId() == "" {
		return nil, errNoProvider
	}
	issuer, err := s.Authenticator.Provider(r.Context(), settings)
	if err != nil {
		return nil, err
	}
	return &provider{tenant: tenant, settings: settings, Config: oauth2.Config{
		ClientID: settings.ClientId, ClientSecret: os.Getenv(settings.ClientSecretEnv), Endpoint: issuer.Endpoint(),
		RedirectURL: transport.Origin(r) + Route + "callback", Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}}, nil
}

func (s *Service) startLogin(w http.ResponseWriter, r *http.Request) {
	p, err := s.provider(r, strings.ToLower(strings.TrimSpace(r.URL.Query().Get("tenant"))))
	if err != nil {
		failLogin(w, r, err)
		return
	}
	loginState, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	// Lax, since the browser comes back from the provider's site.
	setCookie(w, r, loginCookie, strings.Join([]string{p.tenant.ID, loginState, nonce, verifier}, "."), loginLife, http.SameSiteLaxMode)
	http.Redirect(w, r, p.AuthCodeURL(loginState, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
}

func (s *Service) finishLogin(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, loginCookie, "", -time.Second, http.SameSiteLaxMode)
	caller, err := s.vouchedFor(r)
	if err == nil {
		err = s.startSession(w, r, caller, "oidc")
	}
	if err != nil {
		failLogin(w, r, err)
		return
	}
	http.Redirect(w, r, Route, http.StatusFound)
}

func (s *Service) vouchedFor(r *http.Request) (*auth.Caller, error) {
	started, query := strings.Split(cookie(r, loginCookie), "."), r.URL.Query()
	if len(started) != 4 || started[1] != query.Get("state") {
		return nil, errors.New("this browser did not start the login, or took too long")
	}
	tenant, nonce, verifier := started[0], started[2], started[3]
	if query.Has("error") {
		return nil, errors.New("the provider answered " + query.Get("error"))
	}
	p, err := s.provider(r, tenant)
	if err != nil {
		return nil, err
	}
	token, err := s.exchange(r.Context(), p, query.Get("code"), verifier)
	if err != nil {
		return nil, err
	} else if nonce == "" || token.Nonce != nonce {
		return nil, errors.New("the token is from another login")
	}
	var user *ambitv1.User
	if p.tenant.Read(func(s *state.State, _ int64) { user, err = token.User(s) }); err == nil {
		if caller := callerFor(p.tenant, user.Id); caller != nil {
			return caller, nil
		}
	}
	return nil, errors.Join(errNoRole, err)
}

func (s *Service) exchange(ctx context.Context, p *provider, code, verifier string) (*auth.Token, error) {
	tokens, err := p.Exchange(auth.IssuerContext(ctx), code, oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	return s.Authenticator.Verify(ctx, p.settings, raw, p.ClientID)
}

// failLogin sends the browser to the sign-in page, which has a sentence for each reason.
func failLogin(w http.ResponseWriter, r *http.Request, err error) {
	reason := "failed"
	switch {
	case errors.Is(err, errNoProvider):
		reason = "no-provider"
	case errors.Is(err, errNoRole):
		reason = "no-role"
	}
	slog.Info("a login to the console has failed", "error", err)
	http.Redirect(w, r, Route+"#/sign-in/"+reason, http.StatusFound)
}
