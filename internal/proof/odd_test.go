package proof

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// plausible holds values that take a request past its first checks, by a pattern for the names of fields.
var plausible = []struct {
	names  *regexp.Regexp
	values []string
}{
	{regexp.MustCompile(`^(paths?|folder|to|parent|supersedes|question_from|domains)$`), []string{
		"/a", "/a/x.md", "/a/x.md", "/a/y.md", "/b/x.md", "/p.json", "/p.json", "/p.json/0", "/p.json/0/cost", "/p.json/-", "/t.csv", "/t.csv/0", "/",
	}},
	{regexp.MustCompile(`^(user|reader|.*users)$`), []string{"li"}},
	{regexp.MustCompile(`^(id|agent|suite)$`), []string{"bot"}},
	{regexp.MustCompile(`^(as_of|effective_.*|.*_at|since|until)$`), []string{
		"2020-01-01", "2024-02-29T12:00:00Z", "2040-01-01", "0001-01-01", "1969-12-31", "9999-12-31", "",
	}},
	{regexp.MustCompile(`^value$`), []string{`[{"name": "policy", "cost": 1}]`, `{"cost": null}`, `"policy"`, `[]`, `null`}},
	{regexp.MustCompile(`^(text|content)$`), []string{"# One\n\npolicy\n\n# Two\n\nmore", `[{"cost": 1}]`, "name,cost\npolicy,1\n"}},
	{regexp.MustCompile(`^(query|question|phrases?|fields)$`), []string{"policy", "[0].name", "name", "@"}},
	{regexp.MustCompile(`^(advance|overlap|.*lag_target)$`), []string{"1h", "2d", "65535d", "2562047h"}},
	{regexp.MustCompile(`^tools?$`), acl.Tools},
	{regexp.MustCompile(`^permission$`), []string{"allow", "allow", "deny"}},
	{regexp.MustCompile(`^status$`), []string{"effective", "draft", "repealed"}},
	{regexp.MustCompile(`^heading$`), []string{"One", "Two"}},
	{regexp.MustCompile(`^mode$`), []string{"hybrid", "keyword"}},
	{regexp.MustCompile(`^kind$`), []string{"user", "group", "agent", "path", ""}},
	{regexp.MustCompile(`^(time_zone|preset|class|page_token|url|key|schedule)$`), []string{""}},
	{regexp.MustCompile(``), []string{"east", "v1", "v2"}},
}

var (
	oddStrings = []string{"", " ", "\x00", "a\x00b", "/\x00", "*", "/**/cost", "/a/*", "-1", "e\u0301", "退款", "%", "'", "\n", "{", "AA", "1-1", strings.Repeat("退", 3000)}
	oddNumbers = []float64{-1, 0, math.MaxInt32, math.MinInt32, math.NaN(), math.Inf(1), 1e-30}
	// outward are the fields that would have the server call out, or read files.
	outward = []protoreflect.Name{"oidc", "authorizer", "source"}
)

type oddity struct{ *rand.Rand }

func pick[T any](o oddity, of []T) T { return of[o.IntN(len(of))] }

// fill sets the fields that most requests need, and a few others.
func (o oddity) fill(message protoreflect.Message) {
	needed := strings.Fields("path user id agent query question events permission name case cases suite must value text to upsert folder")
	for fields, i := message.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		field := fields.Get(i)
		chance := map[bool]float64{true: 0.95, false: 0.15}[slices.Contains(needed, string(field.Name()))]
		if slices.Contains(outward, field.Name()) || o.Float64() > chance {
			continue
		}
		switch {
		case field.IsMap():
			entries := message.Mutable(field).Map()
			entries.Set(o.value(field.MapKey(), nil).MapKey(), o.value(field.MapValue(), entries.NewValue))
		case field.IsList():
			for list, n := message.Mutable(field).List(), 1+o.IntN(2); n > 0; n-- {
				list.Append(o.value(field, list.NewElement))
			}
		default:
			message.Set(field, o.value(field, func() protoreflect.Value { return message.NewField(field) }))
		}
	}
}

func (o oddity) value(field protoreflect.FieldDescriptor, empty func() protoreflect.Value) protoreflect.Value {
	text, number := pick(o, oddStrings), pick(o, oddNumbers)
	if o.IntN(12) > 0 {
		number = 1
		for _, p := range slices.Backward(plausible) {
			if p.names.MatchString(string(field.Name())) {
				text = pick(o, p.values)
			}
		}
	}
	if field.Message() != nil {
		value := empty()
		o.fill(value.Message())
		return value
	}
	return protoreflect.ValueOf(map[protoreflect.Kind]any{
		protoreflect.StringKind: text, protoreflect.BytesKind: []byte(text), protoreflect.BoolKind: o.IntN(2) == 0,
		protoreflect.Int32Kind: int32(number), protoreflect.Int64Kind: int64(number),
		protoreflect.FloatKind: float32(number), protoreflect.DoubleKind: number,
	}[field.Kind()])
}

const canary = "aubergine"

// furnish puts back what most requests name, and a document that nobody may read. Earlier ones may stand in the way.
func furnish(s *servertest.Server) {
	s.Call(s.Options.AdminKey, "POST /v1/tenants", `{"id": "t"}`)
	s.Must("PUT /v1/tenants/t/users/li", `{}`)
	s.Must("POST /v1/tenants/t/events", `{"events": [
		{"set_access": {"path": "/", "access": {"public": true, "write_users": ["li"]}}},
		{"upsert": {"path": "/a/x.md", "text": "# One\n\npolicy", "access": {"inherit": true}}},
		{"upsert": {"path": "/p.json", "text": "[{\"name\": \"policy\", \"cost\": 1}]", "access": {"inherit": true}}},
		{"upsert": {"path": "/vault/z.md", "text": "policy `+canary+`", "access": {}}}]}`)
	s.Must("PUT /v1/tenants/t/agents/bot", `{"preset": "reader", "path_rules": [{"path": "/", "permission": "allow"}]}`)
	s.Must("PUT /v1/tenants/t/eval/suites/bot",
		`{"suite": {"cases": [{"name": "one", "agent": "bot", "user": "li", "question": "policy", "must": [{"path": "/a/x.md"}]}]}}`)
}

// requireWhole checks that what the server has taken in can be written, indexed and loaded again.
func requireWhole(t *testing.T, s *servertest.Server) *servertest.Server {
	s.Stop()
	s = servertest.Start(t, s.Options)
	servertest.Tenant{Server: s, ID: "t"}.Settle()
	s.Must("GET /v1/tenants/t/audit", "")
	return s
}

// TestNoRequestBreaksTheServer sends every call random requests, most of them nearly right. Each is answered or refused
// as the caller's mistake, and none shows the text that nobody may read.
func TestNoRequestBreaksTheServer(t *testing.T) {
	methods := slices.DeleteFunc(everyMethod(), func(m protoreflect.MethodDescriptor) bool { return m.Name() == "DeleteTenant" })
	slices.SortFunc(methods, func(a, b protoreflect.MethodDescriptor) int { return cmp.Compare(a.FullName(), b.FullName()) })
	push := ambitv1.File_ambit_v1_ingest_proto.Services().Get(0).Methods().ByName("PushEvents")
	methods = append(methods, slices.Repeat([]protoreflect.MethodDescriptor{push}, 20)...)
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		o, s := oddity{rand.New(rand.NewPCG(uint64(setting("AMBIT_TEST_SEED", 1)), 0))}, servertest.Start(t, options)
		steps, answered := setting("AMBIT_TEST_STEPS", map[bool]int{true: 3000, false: 500}[options.Index == ""]), 0
		for step := range steps {
			if step%25 == 0 {
				furnish(s)
			}
			method := pick(o, methods)
			request, response := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
			if o.fill(request); method.Input().Fields().ByName("tenant") != nil {
				request.Set(method.Input().Fields().ByName("tenant"), protoreflect.ValueOfString("t"))
			}
			stream, err := s.Conn.NewStream(s.Admin, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
				"/"+string(method.Parent().FullName())+"/"+string(method.Name()))
			require.NoError(t, err)
			err = cmp.Or(stream.SendMsg(request), stream.CloseSend(), stream.RecvMsg(response))
			if code := status.Code(err); code == codes.OK {
				answered++
			} else if slices.Contains([]codes.Code{codes.Unavailable, codes.Internal, codes.Unknown}, code) {
				assert.NoError(t, err, "step %d, %s: %.1000s", step, method.Name(), fmt.Sprint(request))
			}
			require.NotContains(t, fmt.Sprint(response, err), canary, "step %d, %s: %v", step, method.Name(), request)
			if step%500 == 499 {
				s = requireWhole(t, s)
				s.Must("DELETE /v1/tenants/t", "")
			}
		}
		require.Greater(t, answered, steps/3, "too few requests got past the first checks")
	})
}

// TestNoAddressBreaksTheServer puts bytes that are no text into each part of each route's address.
func TestNoAddressBreaksTheServer(t *testing.T) {
	routes, err := os.ReadFile("../../proto/http.yaml")
	require.NoError(t, err)
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		s := servertest.Start(t, options)
		furnish(s)
		for _, method := range everyMethod() {
			route := regexp.MustCompile(`selector: ` + string(method.FullName()) + `,\s+(\w+): "(.*?)"`).FindStringSubmatch(string(routes))
			if route == nil || method.Name() == "DeleteTenant" {
				continue
			}
			for _, odd := range []string{"%FF", "%00", "%2F%FF"} {
				variable := regexp.MustCompile(`\{.*?\}`)
				inTenant := strings.Replace(route[2], "{tenant}", "t", 1)
				addresses := []string{variable.ReplaceAllString(route[2], odd), variable.ReplaceAllString(inTenant, odd)}
				for _, name := range parameters(method.Input(), route[1] == "get") {
					addresses = append(addresses, variable.ReplaceAllString(inTenant, "bot")+"?"+name+"="+odd)
				}
				for _, address := range addresses {
					code, answer := s.Call(s.Options.AdminKey, strings.ToUpper(route[1])+" "+address, "{}")
					assert.Less(t, code, http.StatusInternalServerError, "%s %s: %s", route[1], address, answer.Raw)
				}
			}
		}
		requireWhole(t, s)
	})
}

// parameters returns the names by which a query string can set a message's fields, if its route takes one.
func parameters(message protoreflect.MessageDescriptor, takesThem bool) (names []string) {
	for fields, i := message.Fields(), 0; takesThem && i < fields.Len(); i++ {
		field := fields.Get(i)
		if names = append(names, field.TextName()); field.Message() != nil {
			for _, inner := range parameters(field.Message(), true) {
				names = append(names, field.TextName()+"."+inner)
			}
		}
	}
	return names
}
