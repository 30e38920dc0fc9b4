package qdrant

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	qc "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// APIKeyVariable names the environment variable that holds Qdrant's API key.
const APIKeyVariable = "AMBIT_QDRANT_API_KEY"

const (
	defaultPort = "6334"
	maxResponse = 1 << 30
)

var validPrefix = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

// config is what an index URL says.
type config struct {
	host   string
	port   int
	tls    *tls.Config
	prefix string
	// shards and replicas apply to new collections. Nil leaves the choice to the server, which for shards would be one a
	// node. But each shard has word statistics of its own, so there is one unless the URL asks for more.
	shards, replicas *uint32
	exact            bool
}

func parseURL(raw string) (config, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Scheme != "qdrant" && u.Scheme != "qdrants" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" {
		return config{}, errors.New("write it as qdrant://HOST:6334, or qdrants://HOST:6334 for TLS")
	}
	if u.User != nil {
		return config{}, errors.New("it must not hold credentials: set " + APIKeyVariable)
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16)
	if err != nil || port == 0 {
		return config{}, errors.New("the port must be from 1 to 65535")
	}
	c := config{host: u.Hostname(), port: int(port), prefix: "ambit", shards: new(uint32(1)), exact: true}
	if u.Scheme == "qdrants" {
		c.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	parameters, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return config{}, err
	}
	for name, values := range parameters {
		if len(values) > 1 {
			return config{}, fmt.Errorf("%s is given more than once", name)
		}
		if err := c.set(name, values[0]); err != nil {
			return config{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return c, nil
}

func (c *config) set(name, value string) (err error) {
	switch name {
	case "prefix":
		if c.prefix = value; !validPrefix.MatchString(value) {
			return errors.New("use 1 to 64 lower-case letters, digits, - and _")
		}
	case "shards":
		c.shards, err = parseCount(value)
	case "replicas":
		c.replicas, err = parseCount(value)
	case "exact":
		if c.exact, err = strconv.ParseBool(value); err != nil {
			return errors.New("use true or false")
		}
	case "ca":
		return c.trust(value)
	default:
		return errors.New("unknown parameter: use ca, exact, prefix, replicas or shards")
	}
	return err
}

func parseCount(value string) (*uint32, error) {
	n, err := strconv.ParseUint(value, 10, 16)
	if err != nil || n == 0 {
		return nil, errors.New("use a whole number from 1 to 65535")
	}
	return new(uint32(n)), nil
}

func (c *config) trust(file string) error {
	if c.tls == nil {
		return errors.New("a CA file needs qdrants://")
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	c.tls.RootCAs = x509.NewCertPool()
	if !c.tls.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", file)
	}
	return nil
}

func (c *config) address() string { return net.JoinHostPort(c.host, strconv.Itoa(c.port)) }

// dial returns a client that connects when first used.
func (c *config) dial() (*qc.GrpcClient, error) {
	host := c.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return qc.NewGrpcClient(&qc.Config{
		Host:                   host,
		Port:                   c.port,
		APIKey:                 strings.TrimSpace(os.Getenv(APIKeyVariable)),
		UseTLS:                 c.tls != nil,
		TLSConfig:              c.tls,
		SkipCompatibilityCheck: true, // it only warns; Ping refuses
		KeepAliveTimeout:       20,   // seconds: a busy server is not a dead one
		GrpcOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponse)),
			// By default gRPC waits up to two minutes between attempts, which would outlast a restart.
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff: backoff.Config{
					BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond,
				},
				MinConnectTimeout: 10 * time.Second,
			}),
		},
	})
}

// Dial returns a plain client for the server at an index URL, for tests and benchmarks that go around the index.
func Dial(url string) (*qc.GrpcClient, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	return c.dial()
}
