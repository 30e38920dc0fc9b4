package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/internal/transport"
)

const (
	sessionCookie = "ambit_session"
	maxLinkBytes  = 1 << 10
)

func cookie(r *http.Request, name string) string {
	if found, err := r.Cookie(name); err == nil {
		return found.Value
	}
	return ""
}

// setCookie removes the cookie if its life is negative.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration, site http.SameSite) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: Route, MaxAge: int(life.Seconds()), HttpOnly: true, Secure: transport.OverTLS(r), SameSite: site,
	})
}

// startSession records how the caller proved who they are, and signs the browser in.
func (s *Service) startSession(w http.ResponseWriter, r *http.Request, caller *auth.Caller, how string) error {
	if err := s.Gates.Audit.Record(caller, "sign_in", "", how); err != nil {
		return err
	}
	token, _, err := s.issue(r.Context(), sessions, caller.Tenant, caller.BoundUser)
	if err == nil {
		setCookie(w, r, sessionCookie, token, sessions.life, http.SameSiteStrictMode)
	}
	return err
}

// useLink takes the token that the page found in its own address, after the #. So the token reaches no log, and a chat
// program that previews the link does not spend it.
func (s *Service) useLink(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Link string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxLinkBytes)).Decode(&body); err != nil {
		return fault.Invalid("that is not a sign-in link")
	}
	caller, err := s.check(r.Context(), links, body.Link, true)
	if err != nil {
		return err
	}
	return s.startSession(w, r, caller, "link")
}

func (s *Service) signOut(w http.ResponseWriter, r *http.Request) error {
	caller, err := s.check(r.Context(), sessions, cookie(r, sessionCookie), true)
	if err != nil {
		return err
	}
	setCookie(w, r, sessionCookie, "", -time.Second, http.SameSiteStrictMode)
	return s.Gates.Audit.Record(caller, "sign_out", "", "")
}

// describeSession tells the pages who is signed in, and the names that their forms offer.
func describeSession(w http.ResponseWriter, r *http.Request) error {
	caller := auth.From(r.Context())
	var held []string
	for _, role := range rolesOf(caller.Tenant, caller.BoundUser) {
		held = append(held, role.name)
	}
	session := map[string]any{
		"tenant": caller.Tenant.ID, "user": caller.BoundUser, "roles": held, "tools": caller.Agent.Tools,
		"all_tools": acl.Tools, "presets": acl.Presets,
	}
	caller.Tenant.Read(func(s *state.State, _ int64) {
		session["tenant_name"] = cmp.Or(s.Settings().GetDisplayName(), caller.Tenant.ID)
		session["user_name"] = cmp.Or(s.Users.Get(caller.BoundUser).GetDisplayName(), caller.BoundUser)
		session["time_zone"] = s.Zone.String()
	})
	return writeJSON(w, http.StatusOK, session)
}
