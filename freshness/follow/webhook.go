package follow

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"

	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/transport"
)

// WebhookRoute is where Webhook is served.
const WebhookRoute = "POST /v1/tenants/{tenant}/sources/{id}/webhook"

// maxWebhookBytes is the most that GitHub sends.
const maxWebhookBytes = 25 << 20

// Webhook brings a source's next scan forward. Nothing in the body is believed, so a replayed call does no harm. An
// unknown source answers as a wrong secret does.
func (f *Follower) Webhook(w http.ResponseWriter, request *http.Request) {
	if t, err := f.Store.Tenant(request.Context(), request.PathValue("tenant")); err == nil {
		for _, r := range f.arrange(t, false) {
			if r.config.Id == request.PathValue("id") && proves(request, r.config.WebhookSecret) {
				r.notice("")
				w.WriteHeader(http.StatusAccepted)
				return
			}
		}
	}
	http.Error(w, "there is no such source, or this is not its webhook_secret", http.StatusUnauthorized)
}

// proves reports whether a request has a secret as its bearer token, or as GitLab or GitHub send theirs.
func proves(request *http.Request, reference string) bool {
	secret, err := source.Secret(reference)
	if err != nil {
		slog.Warn("a webhook is refused", "error", err)
	}
	if secret == "" {
		return false
	}
	same := func(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }
	if signature := request.Header.Get("X-Hub-Signature-256"); signature != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		_, err := io.Copy(mac, io.LimitReader(request.Body, maxWebhookBytes))
		return err == nil && same(signature, "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return same(transport.Bearer(request.Header.Get("Authorization")), secret) || same(request.Header.Get("X-Gitlab-Token"), secret)
}
