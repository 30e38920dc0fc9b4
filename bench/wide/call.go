package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/rawjson"
)

// call is one request, and how each interface that offers it spells it.
type call struct {
	// request goes over gRPC. Its tenant is filled in.
	request proto.Message
	// route is an HTTP method and a path beneath the tenant's. A PUT sends the request's only field.
	route string
	// tool is the MCP tool that takes the request's fields.
	tool string
	cli  []string
	// in, if set, is the tenant to ask.
	in *world
	// asAgent sends the agent's key, in place of the admin's.
	asAgent bool
	// want is a text that the answer must hold.
	want string
}

// way returns the step that makes a call through one interface, or nil if that does not offer it. All that can be is
// done before and after the step, which alone is timed.
type way func(*world, call) (step func() (answer func() string))

var ways = []way{overGRPC, overHTTP, overMCP, overCLI}

func (c call) key() string {
	if c.asAgent {
		return agentKey
	}
	return process.AdminKey
}

func overGRPC(w *world, c call) func() func() string {
	if c.request == nil {
		return nil
	}
	message := c.request.ProtoReflect()
	if field := message.Descriptor().Fields().ByName("tenant"); field != nil {
		message.Set(field, protoreflect.ValueOfString(w.tenant))
	}
	service := message.Descriptor().ParentFile().Services().Get(0)
	method := service.Methods().ByName(protoreflect.Name(strings.TrimSuffix(string(message.Descriptor().Name()), "Request")))
	response := must(protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())).New().Interface()
	ctx, name := client.WithKey(admin, c.key()), fmt.Sprintf("/%s/%s", service.FullName(), method.Name())
	return func() func() string {
		check(w.Conn.Invoke(ctx, name, c.request, response, grpc.MaxCallRecvMsgSize(1<<30)))
		return func() string { return string(must(rawjson.Marshal(response))) }
	}
}

// fields returns the JSON of the request's fields that are set, but for some.
func (c call) fields(except ...string) string {
	message, out := c.request.ProtoReflect(), rawjson.Build(rawjson.Object)
	for name, value := range rawjson.Members(must(rawjson.Compact(string(must(rawjson.Marshal(c.request)))))) {
		if message.Has(message.Descriptor().Fields().ByTextName(name)) && !slices.Contains(except, name) {
			out.Add(name, value)
		}
	}
	return out.Close()
}

func overHTTP(w *world, c call) func() func() string {
	if c.route == "" {
		return nil
	}
	method, path, _ := strings.Cut(c.route, " ")
	body, query := c.fields("tenant", "id"), url.Values{}
	for name, value := range rawjson.Members(body) {
		switch method {
		case http.MethodPut:
			body = value
		case http.MethodGet:
			query.Set(name, strings.Trim(value, `"`))
			body = ""
		}
	}
	return w.send(c, method, "/v1/tenants/"+w.tenant+"/"+path+"?"+query.Encode(), body)
}

func overMCP(w *world, c call) func() func() string {
	if c.tool == "" {
		return nil
	}
	arguments := strings.Replace(c.fields("tenant", "user", "wait", "whole"), `"citation_id"`, `"id"`, 1)
	return w.send(c, http.MethodPost, "/mcp",
		fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, arguments))
}

func (w *world) send(c call, method, path, body string) func() func() string {
	request := must(http.NewRequest(method, "http://"+w.Address+path, strings.NewReader(body)))
	request.Header = http.Header{
		"Authorization": {"Bearer " + c.key()}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	if path == "/mcp" {
		request.Header.Set("Ambit-User", reader)
	}
	return func() func() string {
		response, err := http.DefaultClient.Do(request)
		check(err)
		status, answer := response.StatusCode, must(io.ReadAll(response.Body))
		check(response.Body.Close())
		return func() string {
			if status != http.StatusOK || bytes.Contains(answer, []byte(`"isError":true`)) {
				check(fmt.Errorf("%s %s: %.500s", method, path, answer))
			}
			return string(answer)
		}
	}
}

func overCLI(w *world, c call) func() func() string {
	if c.cli == nil {
		return nil
	}
	command := exec.Command(w.Binary, c.cli...)
	command.Env = append(os.Environ(), "AMBIT_SERVER="+w.Address, "AMBIT_KEY="+c.key(), "AMBIT_TENANT="+w.tenant, "AMBIT_DATA="+w.Data)
	return func() func() string {
		answer, err := command.CombinedOutput()
		if err != nil {
			check(fmt.Errorf("ambit %s: %w\n%s", strings.Join(c.cli, " "), err, answer[max(0, len(answer)-500):]))
		}
		return func() string { return string(answer) }
	}
}
