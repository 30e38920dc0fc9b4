package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/client"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const defaultAddress = "127.0.0.1:7070"

// session is a connection to a server, for one command.
type session struct {
	*client.Client
	conn grpc.ClientConnInterface
	// url is the server's, with no trailing slash.
	url string
	// tenant is empty under onServer.
	tenant string
}

// action is the body of a command. Calls made with its context carry the key.
type action func(ctx context.Context, s *session, args []string) error

// inTenant makes cmd run an action in one tenant: the one named, or else the server's only one.
func (a *app) inTenant(cmd *cobra.Command, run action) *cobra.Command {
	cmd.Flags().StringVar(&a.tenant, "tenant", "", "the tenant, if the server has several (AMBIT_TENANT)")
	return a.onServer(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		if err := fromEnvironment(cmd.Flags(), "tenant"); err != nil {
			return err
		}
		if s.tenant = a.tenant; s.tenant == "" {
			if s.tenant, err = onlyTenant(ctx, s); err != nil {
				return err
			}
		}
		return run(ctx, s, args)
	})
}

// onServer makes cmd run an action against a server, and gives it the flags for that.
func (a *app) onServer(cmd *cobra.Command, run action) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&a.server, "server", "http://"+defaultAddress, "the server's URL (AMBIT_SERVER)")
	flags.StringVar(&a.key, "key", "", "the key; for a server on this machine, its admin key by default (AMBIT_KEY)")
	flags.BoolVar(&a.json, "json", false, "print JSON, for scripts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := fromEnvironment(flags, "server", "key"); err != nil {
			return err
		}
		server, err := parseServer(a.server)
		if err != nil {
			return err
		}
		ctx, key := cmd.Context(), strings.TrimSpace(a.key)
		security := insecure.NewCredentials()
		if server.Scheme == "https" {
			security = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
		}
		options := []grpc.DialOption{
			grpc.WithTransportCredentials(security), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(1 << 30)),
			grpc.WithUnaryInterceptor(explainFailure(server)),
		}
		if auth.Loopback(server) {
			options = append(options, a.awaitingStart(server)...)
		}
		if key == "" && auth.Loopback(server) { // no other host is ever sent the admin key unasked
			options = append(options, grpc.WithPerRPCCredentials(localAdminKey(server.Port())))
		} else {
			ctx = client.WithKey(ctx, key)
		}
		conn, err := grpc.NewClient("passthrough:///"+server.Host, options...)
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(ctx, &session{Client: client.New(conn), conn: conn, url: server.String()}, args)
	}
	return cmd
}

// awaitingStart lets a command follow `ambit serve &` at once. That server takes its port within moments, but answers
// only when it has its model, which it may have to download.
func (a *app) awaitingStart(server *url.URL) []grpc.DialOption {
	const toListen, toAnswer = 2 * time.Second, time.Hour
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		for end := time.Now().Add(toListen); ; time.Sleep(toListen / 40) {
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil || time.Now().After(end) {
				return conn, err
			}
		}
	}
	tell := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		defer time.AfterFunc(2*toListen, func() {
			if conn.GetState() == connectivity.Connecting {
				a.log.Printf("Waiting for Ambit at %s to start…\n", server)
			}
		}).Stop()
		return invoke(ctx, method, request, reply, conn, options...)
	}
	return []grpc.DialOption{
		grpc.WithContextDialer(dial), grpc.WithChainUnaryInterceptor(tell),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: toAnswer}),
	}
}

// parseServer returns a URL with a scheme and a port, and no path.
func parseServer(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || u.Path != "" || u.User != nil {
		return nil, errors.New("--server must look like http://" + defaultAddress + " or https://ambit.example.com")
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return &url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(u.Hostname(), port)}, nil
}

// callError reads as a plain sentence, and keeps its gRPC code.
type callError struct{ status *status.Status }

func (e callError) Error() string              { return e.status.Message() }
func (e callError) GRPCStatus() *status.Status { return e.status }

func explainFailure(server *url.URL) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		var reached peer.Peer
		err := invoke(ctx, method, request, reply, conn, append(options, grpc.Peer(&reached))...)
		if err == nil {
			return nil
		}
		code, message := status.Code(err), status.Convert(err).Message()
		switch {
		case code == codes.Unavailable && reached.Addr == nil:
			cause := strings.Trim(message[strings.LastIndex(message, ": ")+1:], ` "`)
			message = fmt.Sprintf("cannot reach Ambit at %s (%s)\nStart it with `ambit serve`, or name another with --server.", server, cause)
		case code == codes.PermissionDenied && strings.HasPrefix(message, "say who is asking"):
			message = "say who is asking, with --user ID: `ambit users list` shows who there is"
		case code == codes.Unauthenticated:
			message += "\nPut a key of this server in AMBIT_KEY. A generated admin key is in " + adminKeyFile + ", in the data folder."
		}
		return callError{status.New(code, message)}
	}
}

func onlyTenant(ctx context.Context, s *session) (string, error) {
	// An agent's key needs no name for its own tenant.
	list, err := s.ListTenants(ctx, &ambitv1.ListTenantsRequest{})
	if status.Code(err) == codes.PermissionDenied {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var ids []string
	for _, tenant := range list.Tenants {
		ids = append(ids, tenant.Id)
	}
	switch len(ids) {
	case 0:
		return "", errors.New("the server has no tenant yet: make one with `ambit tenants create ID`")
	case 1:
		return ids[0], nil
	default:
		return "", fmt.Errorf("say which tenant, with --tenant or AMBIT_TENANT: the server has %s", strings.Join(ids, ", "))
	}
}
