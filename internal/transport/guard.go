// Package transport carries calls to the services, over gRPC, over HTTP/JSON and inside the process. It holds no rules
// but one: every call, however it arrives, passes the same guard.
package transport

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/metrics"
)

const (
	// UserHeader names the user that a trusted backend acts for.
	UserHeader = "ambit-user"
	// TokenHeader carries the OIDC token of the user that any agent acts for.
	TokenHeader = "ambit-user-token"
)

// Bearer returns the credential in an Authorization header, or "".
func Bearer(header string) string {
	scheme, credential, _ := strings.Cut(strings.TrimSpace(header), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

// Caller returns who a request's headers say is calling, in the named tenant or, if none is named, in the key's own.
// header is such as http.Header.Values.
func (s *Services) Caller(ctx context.Context, header func(name string) []string, tenant string) (*auth.Caller, error) {
	keys, users, tokens := header("authorization"), header(UserHeader), header(TokenHeader)
	if len(keys) > 1 || len(users) > 1 || len(tokens) > 1 {
		return nil, fault.Invalid("send the Authorization, Ambit-User and Ambit-User-Token headers once each")
	}
	caller, err := s.authenticator.Authenticate(ctx, Bearer(strings.Join(keys, "")), tenant)
	if err != nil {
		return nil, err
	}
	caller.NamedUser = strings.Join(users, "")
	if len(tokens) == 1 && caller.Tenant != nil {
		if err := s.authenticator.Prove(ctx, caller, cmp.Or(Bearer(tokens[0]), tokens[0])); err != nil {
			return nil, err
		}
	}
	return caller, nil
}

// admit returns a context with the caller, if it may make this call. A call from inside the process may bring its
// caller along; any other brings a key.
func (s *Services) admit(ctx context.Context, m *method, request any) (_ context.Context, err error) {
	tenant := ""
	scoped, needsTenant := request.(interface{ GetTenant() string })
	if needsTenant {
		tenant = scoped.GetTenant()
	}
	caller := auth.From(ctx)
	if caller == nil {
		header := func(name string) []string { return metadata.ValueFromIncomingContext(ctx, name) }
		if caller, err = s.Caller(ctx, header, tenant); err != nil {
			return nil, err
		}
	}
	switch {
	case needsTenant && caller.Tenant == nil:
		return nil, fault.Invalid("name a tenant")
	case tenant != "" && tenant != caller.Tenant.ID:
		return nil, fault.Denied("the caller belongs to tenant %q", caller.Tenant.ID)
	}
	return auth.With(ctx, caller), s.Permit(caller, m.needs...)
}

// Permit counts a call against the rate of the caller's key, and checks that it has one of the tools.
func (s *Services) Permit(caller *auth.Caller, tools ...string) error {
	return cmp.Or(s.limits.spend(caller), caller.Need(tools...))
}

// observe makes a call's error, or its panic, fit to be shown, and counts the call.
func (m *method) observe(ctx context.Context, call metrics.Call, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
	*err = fault.Public(ctx, m.name, *err)
	call.End(status.Code(*err))
}

func (s *Services) guardUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (_ any, err error) {
	m := s.methods[info.FullMethod]
	if m == nil {
		return handler(ctx, request) // health checks, which are open to all
	}
	ctx, call := metrics.StartCall(ctx, m.name)
	defer m.observe(ctx, call, &err)
	admitted, err := s.admit(ctx, m, request)
	if err != nil {
		return nil, err
	}
	return handler(admitted, request)
}

func (s *Services) guardStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) (err error) {
	m := s.methods[info.FullMethod]
	if m == nil {
		return handler(server, stream) // health checks and reflection
	}
	ctx, call := metrics.StartCall(stream.Context(), m.name)
	defer m.observe(ctx, call, &err)
	return handler(server, &guardedStream{ServerStream: stream, services: s, method: m, base: ctx, ctx: ctx})
}

// guardedStream admits each message anew, so that a key that is revoked stops working on an open stream too.
type guardedStream struct {
	grpc.ServerStream
	services *Services
	method   *method
	// ctx is base with the caller of the last message.
	base, ctx context.Context
}

func (g *guardedStream) Context() context.Context { return g.ctx }

func (g *guardedStream) RecvMsg(message any) error {
	if err := g.ServerStream.RecvMsg(message); status.Code(err) == codes.ResourceExhausted {
		return fault.New(codes.ResourceExhausted, "%s", status.Convert(err).Message())
	} else if err != nil {
		return err
	}
	ctx, err := g.services.admit(g.base, g.method, message)
	if err == nil {
		g.ctx = ctx
	}
	return err
}
