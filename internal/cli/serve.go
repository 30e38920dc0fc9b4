package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/internal/metrics"
	"github.com/ambit-rag/ambit/internal/server"
)

type serveFlags struct {
	options         server.Options
	models          modelFlags
	listen, config  string
	tlsCert, tlsKey string
	metricsListen   string
	logLevel        string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve gRPC and HTTP/JSON on one port",
		Long: "Serve gRPC and HTTP/JSON on one port.\n\n" +
			"Each flag is also an environment variable: --tls-cert is AMBIT_TLS_CERT.\n" +
			"AMBIT_ADMIN_KEY sets the admin key. Without it, one is made in the data folder, as " + adminKeyFile + ".",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := fromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return a.serve(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.options.Data, "data", defaultData, "the data folder")
	flags.StringVar(&f.listen, "listen", defaultAddress, "the address to serve on")
	flags.StringVar(&f.config, "config", "", "a YAML file that declares tenants and what they hold")
	f.models.addEmbedder(flags)
	f.models.addReranker(flags)
	flags.StringVar(&f.options.Catalog, "catalog", "", "a postgres:// URL, in place of SQLite in the data folder")
	flags.StringVar(&f.options.Index, "index", "", "a qdrant://HOST:6334 URL, in place of the index in the data folder")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "a PEM certificate chain, to serve over TLS")
	flags.StringVar(&f.tlsKey, "tls-key", "", "the certificate's PEM private key")
	flags.StringVar(&f.metricsListen, "metrics-listen", "", "an address to serve Prometheus metrics on, with no key")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags) (err error) {
	if err := a.startLog(f.logLevel); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the heap is mostly the mirror of the catalog, which Go's default would double
	}
	memory.FitContainer()
	certificate, err := f.certificate()
	if err != nil {
		return err
	}
	declared, err := f.declared()
	if err != nil {
		return err
	}
	// The port is taken first, so that a clash shows before a long download does.
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w\nChoose another address with --listen HOST:PORT", err)
	}
	defer listener.Close()
	s, err := a.open(ctx, f)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := follow(ctx, declared, s, f.options.AdminKey); err != nil {
		return err
	}
	stopMetrics, err := serveMetrics(f.metricsListen, s.Metrics())
	if err != nil {
		return err
	}
	defer stopMetrics()
	stopTracing, err := metrics.StartTracing(ctx, version())
	if err != nil {
		return err
	}
	defer stopTracing()
	defer postSign(listener.Addr(), f.options.Data)()

	url := "http://" + listener.Addr().String()
	if certificate != nil {
		url = "https://" + listener.Addr().String()
	}
	slog.Info("serving", "url", url, "version", version(), "data", f.options.Data, "embedder", s.Models.Name())
	defer context.AfterFunc(ctx, func() { slog.Info("stopping once the calls in progress have finished") })()
	return s.Serve(ctx, listener, certificate)
}

func (a *app) open(ctx context.Context, f *serveFlags) (_ *server.Server, err error) {
	if f.options.Embedder, err = f.models.source(ctx, a.log); err != nil {
		return nil, err
	}
	if f.options.Reranker, err = f.models.openReranker(ctx, a.log); err != nil {
		return nil, err
	}
	if f.options.AdminKey, err = adminKey(f.options.Data); err != nil {
		return nil, fmt.Errorf("cannot keep an admin key: %w\nChoose a folder that you may write with --data", err)
	}
	return server.Open(ctx, f.options)
}

// startLog writes key=value lines for a person, and JSON lines for anything else.
func (a *app) startLog(name string) error {
	var level slog.Level
	if level.UnmarshalText([]byte(name)) != nil {
		return fmt.Errorf("--log-level must be debug, info, warn or error, not %q", name)
	}
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewJSONHandler(a.log, options)
	if a.log.Interactive {
		handler = slog.NewTextHandler(a.log, options)
	}
	slog.SetDefault(slog.New(handler))
	return nil
}
