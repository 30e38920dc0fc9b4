// Package scim lets an identity provider keep a tenant's directory up to date, over SCIM 2.0 (RFC 7643 and 7644) as
// Okta and Entra speak it. The provider sees and changes only the users and groups that it has sent.
package scim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/internal/transport"
)

// Route is the pattern under which Handler must be served.
const Route = "/v1/tenants/{tenant}/scim/{rest...}"

// Limits on a request. A value takes hundreds of bytes once decoded, however short it is.
const (
	maxBodyBytes  = 16 << 20
	maxBodyValues = 600_000
)

// Handler serves every tenant's SCIM endpoints.
type Handler struct{ Services *transport.Services }

// call is one request.
type call struct {
	*auth.Caller
	*http.Request
	base string
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	answer, err := h.answer(r)
	code := http.StatusOK
	switch meta, _ := answer["meta"].(object); {
	case err != nil:
		code, answer = describeError(r, err)
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
		return
	case r.Method == http.MethodPost && meta != nil:
		code = http.StatusCreated
		w.Header().Set("Location", text(meta, "location"))
	}
	w.Header().Set("Content-Type", "application/scim+json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer)
}

func (h Handler) answer(r *http.Request) (object, error) {
	caller, err := h.Services.Caller(r.Context(), r.Header.Values, r.PathValue("tenant"))
	if err != nil {
		return nil, err
	}
	q, err := parseQuery(r.URL.Query())
	if err = cmp.Or(h.Services.Permit(caller, acl.ToolProvision), err); err != nil {
		return nil, err
	}
	c := &call{Caller: caller, Request: r, base: transport.Origin(r) + "/v1/tenants/" + caller.Tenant.ID + "/scim"}
	endpoint, id, _ := strings.Cut(strings.TrimSuffix(r.PathValue("rest"), "/"), "/")
	among := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return endpoint != ".search" && endpoint != k.name+"s" })
	describes := endpoint == "ServiceProviderConfig" || endpoint == "Schemas" || endpoint == "ResourceTypes"
	switch {
	case describes && r.Method == http.MethodGet:
		return c.discover(endpoint, id)
	case describes:
		return nil, errMethod
	case len(among) == 0:
		return nil, fault.NotFound("there is no endpoint /%s: use /Users or /Groups", endpoint)
	case r.Method == http.MethodPost && (endpoint == ".search" || id == ".search"):
		if err := c.decode(&q); err != nil {
			return nil, err
		}
		return c.search(q, among...)
	case r.Method == http.MethodGet && id == "":
		return c.search(q, among...)
	case (r.Method == http.MethodPost) != (id == ""):
		return nil, errMethod
	}
	return c.resource(among[0], id, q)
}

// resource answers a request about one resource. public is "" for a new one.
func (c *call) resource(k *kind, public string, q query) (_ object, err error) {
	var given object
	var patch struct{ Operations []operation }
	switch c.Method {
	case http.MethodGet:
		return c.show(k, public, q)
	case http.MethodPost, http.MethodPut:
		err = c.decode(&given)
	case http.MethodPatch:
		if err = c.decode(&patch); err == nil && len(patch.Operations) == 0 {
			err = invalid("invalidSyntax", "a PATCH needs Operations")
		}
	case http.MethodDelete:
	default:
		err = errMethod
	}
	if err != nil {
		return nil, err
	}
	err = c.Tenant.Update(c.Context(), func(tx *state.Tx) (err error) {
		id := k.find(tx.State, public)
		switch {
		case id == "" && public != "":
			return k.missing(public)
		case c.Method == http.MethodDelete:
			return k.remove(tx, c.Actor(), id)
		case c.Method == http.MethodPatch:
			given = k.entries(tx.State, []string{id}, true)[0].resource(c.base)
		}
		if err := k.patchAll(given, patch.Operations); err != nil {
			return err
		}
		id, err = k.save(tx, c.Actor(), id, given)
		public = k.publicID(id)
		return err
	})
	switch {
	case err != nil || c.Method == http.MethodDelete:
		return nil, err
	case c.Method == http.MethodPatch && k == groups && q.Attributes == nil:
		return nil, nil // a group can be large
	case c.Method == http.MethodPost:
		q = query{}
	}
	return c.show(k, public, q)
}

func (c *call) show(k *kind, public string, q query) (object, error) {
	var found []entry
	c.Tenant.Read(func(s *state.State, _ int64) {
		found = k.entries(s, k.candidates(s, object{"id": public}), q.needsMembers())
	})
	if len(found) == 0 {
		return nil, k.missing(public)
	}
	return q.project(k, found[0].resource(c.base)), nil
}

func (c *call) decode(into any) error {
	body, err := io.ReadAll(c.Body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large || bytes.Count(body, []byte(",")) >= maxBodyValues {
		return refusal(http.StatusRequestEntityTooLarge, "", "a request may have at most %d MiB and %d values: send members in several PATCHes",
			maxBodyBytes>>20, maxBodyValues)
	}
	if err = cmp.Or(err, json.Unmarshal(body, into)); err != nil {
		return invalid("invalidSyntax", "the body is not the JSON that SCIM defines: %v", err)
	}
	return nil
}

// scimError is a refusal with one of the types that RFC 7644 lists in section 3.12.
type scimError struct {
	status           int
	scimType, detail string
}

func (e *scimError) Error() string { return e.detail }

var errMethod = refusal(http.StatusMethodNotAllowed, "", "this endpoint does not take that method")

func refusal(status int, scimType, format string, args ...any) error {
	return &scimError{status, scimType, fmt.Sprintf(format, args...)}
}

func invalid(scimType, format string, args ...any) error {
	return refusal(http.StatusBadRequest, scimType, format, args...)
}

func describeError(r *http.Request, err error) (int, object) {
	e, typed := errors.AsType[*scimError](err)
	if !typed {
		err = fault.Public(r.Context(), "SCIM", err)
		e = &scimError{status: runtime.HTTPStatusFromCode(status.Code(err)), detail: err.Error()}
	}
	answer := object{"schemas": []string{messages + "Error"}, "status": strconv.Itoa(e.status), "detail": e.detail}
	if e.scimType != "" {
		answer["scimType"] = e.scimType
	}
	return e.status, answer
}
