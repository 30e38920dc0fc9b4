package proof

import (
	"cmp"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func everyMethod() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("ambit.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for methods, j := file.Services().Get(i).Methods(), 0; j < methods.Len(); j++ {
				all = append(all, methods.Get(j))
			}
		}
		return true
	})
	return all
}

// guarded is a server with the tenants ours and theirs, each with the user li.
type guarded struct {
	*servertest.Server
	// theirs is a key that may do anything in the other tenant.
	theirs string
}

func startGuarded(t *testing.T) guarded {
	s := guarded{Server: servertest.Start(t, server.Options{})}
	s.NewTenant("ours")
	s.NewTenant("theirs")
	s.theirs = s.keyWith("theirs", acl.Tools...)
	return s
}

// keyWith gives a tenant's one agent these tools in place of its last, and returns a key of it that is fixed on li.
func (s guarded) keyWith(tenant string, tools ...string) string {
	agent := "/v1/tenants/" + tenant + "/agents/bot"
	s.Must("PUT "+agent, `{"tools": `+quote(tools)+`, "path_rules": [{"path": "/", "permission": "allow"}]}`)
	return s.Must("POST "+agent+"/keys", `{"user": "li"}`).Get("key").Str
}

func toolsBut(these ...string) []string {
	return slices.DeleteFunc(slices.Clone(acl.Tools), func(tool string) bool { return slices.Contains(these, tool) })
}

// TestEveryCallIsGuarded tries each RPC, and its route, with no key, a wrong one, another tenant's, and one that has
// every tool but those that the call needs.
func TestEveryCallIsGuarded(t *testing.T) {
	s := startGuarded(t)
	routes, err := os.ReadFile("../../proto/http.yaml")
	require.NoError(t, err)

	require.Greater(t, len(everyMethod()), 25)
	for _, method := range everyMethod() {
		t.Run(string(method.Name()), func(t *testing.T) {
			needs := proto.GetExtension(method.Options(), ambitv1.E_Needs).([]string)
			require.Subset(t, acl.Tools, needs)
			request, tenant := dynamicpb.NewMessage(method.Input()), method.Input().Fields().ByName("tenant")
			if tenant != nil {
				request.Set(tenant, protoreflect.ValueOfString("ours"))
			}
			want := map[string]codes.Code{"": codes.Unauthenticated, "not-a-key": codes.Unauthenticated}
			// A call that names no tenant is about the key's own.
			if tenant != nil || len(needs) == 0 {
				want[s.theirs] = codes.PermissionDenied
			}
			want[s.keyWith("ours", toolsBut(needs...)...)] = codes.PermissionDenied

			route := regexp.MustCompile(`selector: ` + string(method.FullName()) + `,\s+(\w+): "(.*?)"`).FindStringSubmatch(string(routes))
			require.True(t, route != nil || method.IsStreamingClient() || method.IsStreamingServer(), "it has no HTTP route")
			for key, code := range want {
				stream, err := s.Conn.NewStream(client.WithKey(t.Context(), key), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
					"/"+string(method.Parent().FullName())+"/"+string(method.Name()))
				require.NoError(t, err)
				_ = cmp.Or(stream.SendMsg(request), stream.CloseSend()) // a refusal may come first, and RecvMsg has it
				require.Equal(t, code, status.Code(stream.RecvMsg(dynamicpb.NewMessage(method.Output()))), "key %q", key)
				if route == nil {
					continue
				}
				path := regexp.MustCompile(`\{.*?\}`).ReplaceAllString(route[2], "ours")
				got, answer := s.Call(key, strings.ToUpper(route[1])+" "+path, "")
				require.Equal(t, map[codes.Code]int{
					codes.Unauthenticated: http.StatusUnauthorized, codes.PermissionDenied: http.StatusForbidden,
				}[code], got, "key %q: %s", key, answer.Raw)
			}
		})
	}
}

// TestEveryOtherRouteIsGuarded does the same for the routes that are no RPC's.
func TestEveryOtherRouteIsGuarded(t *testing.T) {
	s := startGuarded(t)
	const unknown, denied = http.StatusUnauthorized, http.StatusForbidden
	for _, route := range []struct {
		call, needs            string
		keyless, theirs, lacks int
	}{
		{"GET /v1/tenants/ours/scim/Users", acl.ToolProvision, unknown, denied, denied},
		{"POST /v1/tenants/ours/scim/Groups", acl.ToolProvision, unknown, denied, denied},
		{"POST /dify/retrieval", acl.ToolSearch, denied, http.StatusNotFound, denied},
		// No key opens these.
		{"POST /v1/tenants/ours/sources/wiki/webhook", "", unknown, unknown, unknown},
		{"GET /console/session", "", unknown, unknown, unknown},
		{"GET /console/v1/tenants/ours/users", "", unknown, unknown, unknown},
		{"GET /console/download/template/a.csv", "", unknown, unknown, unknown},
		{"GET /console/download/suite/a.csv", "", unknown, unknown, unknown},
		{"GET /console/download/run/a.html", "", unknown, unknown, unknown},
	} {
		for key, want := range map[string]int{
			"": route.keyless, "not-a-key": route.keyless, s.theirs: route.theirs, s.keyWith("ours", toolsBut(route.needs)...): route.lacks,
		} {
			got, answer := s.Call(key, route.call, `{"knowledge_id": "ours", "query": "anything"}`)
			require.Equal(t, want, got, "%s with key %q: %s", route.call, key, answer.Raw)
		}
	}
}
