package transport

import "net/http"

// OverTLS reports whether a request left its sender over TLS. It takes a proxy's word, since a false one harms only
// that sender.
func OverTLS(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
}

// Origin returns the scheme and the host by which a request's sender knows the server.
func Origin(r *http.Request) string {
	if OverTLS(r) {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
