package admin

import (
	"cmp"
	"net/url"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/live"
	"github.com/ambit-rag/ambit/internal/audit"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// guardSettings keeps a tenant's own managers from making the server call a URL, read a secret or erase the trail.
// What they leave out of those settings is kept. old is nil for a new tenant.
func guardSettings(caller *auth.Caller, old, next *ambitv1.Tenant) (err error) {
	if caller.Agent != acl.Admin {
		next.Oidc, next.Authorizer = cmp.Or(next.Oidc, old.GetOidc()), cmp.Or(next.Authorizer, old.GetAuthorizer())
		next.AuditRetentionDays = cmp.Or(next.AuditRetentionDays, old.GetAuditRetentionDays())
		if !proto.Equal(next.Oidc, old.GetOidc()) || !proto.Equal(next.Authorizer, old.GetAuthorizer()) {
			return fault.Denied("only the admin key may change oidc or authorizer: leave them out to keep them")
		}
		if audit.RetentionDays(next) < audit.RetentionDays(old) {
			return fault.Denied("only the admin key may shorten audit_retention_days")
		}
	}
	if next.Oidc != nil && !proto.Equal(next.Oidc, old.GetOidc()) {
		err = checkOidc(next.Oidc)
	}
	if next.Authorizer != nil && !proto.Equal(next.Authorizer, old.GetAuthorizer()) {
		err = cmp.Or(err, checkAuthorizer(next.Authorizer))
	}
	return err
}

func checkOidc(o *ambitv1.Oidc) error {
	if slices.Contains(o.Audiences, "") || (len(o.Audiences) == 0 && o.ClientId == "") {
		return fault.Invalid("oidc.audiences must list what your tokens have in aud, or a token for any other application would do")
	}
	if o.ByExternalId && o.UnlistedUsers != nil {
		return fault.Invalid("oidc.by_external_id finds only users that SCIM has sent: leave out unlisted_users")
	}
	return cmp.Or(checkURL("oidc.issuer", o.Issuer, true), checkSecret("oidc.client_secret_env", o.ClientSecretEnv))
}

func checkAuthorizer(a *ambitv1.Authorizer) error {
	if _, _, err := live.Durations(a); err != nil {
		return fault.Invalid("authorizer: %v", err)
	}
	return cmp.Or(checkURL("authorizer.url", a.Url, a.TokenEnv != ""), checkSecret("authorizer.token_env", a.TokenEnv))
}

// checkURL and checkSecret never repeat what they refuse, since it may be a secret.
func checkURL(field, text string, private bool) error {
	switch u, err := url.Parse(text); {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return fault.Invalid("%s must be a URL that starts with https://", field)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return fault.Invalid("%s cannot have a password, a query or a fragment", field)
	case private && !auth.Private(u):
		return fault.Invalid("%s must use https, unless it is on loopback", field)
	}
	return nil
}

func checkSecret(field, variable string) error {
	if variable != "" && os.Getenv(variable) == "" {
		return fault.Invalid("the variable in %s is not set on the server: set it there, and give its name, not the secret itself", field)
	}
	return nil
}
