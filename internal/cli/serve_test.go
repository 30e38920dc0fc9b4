package cli_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/cli"
)

// serve runs `ambit serve` on a free port, and points the shell at it.
func (sh shell) serve(flags string) (stop func()) {
	before := slog.Default()
	ctx, cancel := context.WithCancel(sh.t.Context())
	logs, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- cli.Run(ctx, strings.Fields("serve --listen 127.0.0.1:0 "+flags), nil, io.Discard, writer)
		_ = writer.Close()
	}()
	var url, last string
	for lines := bufio.NewScanner(logs); url == "" && lines.Scan(); {
		last, url = lines.Text(), gjson.Get(lines.Text(), "url").Str
	}
	require.NotEmpty(sh.t, url, last)
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	sh.t.Setenv("AMBIT_SERVER", url)
	stop = sync.OnceFunc(func() {
		cancel()
		require.Zero(sh.t, <-code)
		slog.SetDefault(before)
	})
	sh.t.Cleanup(stop)
	return stop
}

func TestServeMakesAKeyThatCommandsFindAndFollowsItsFile(t *testing.T) {
	sh := newShell(t)
	sh.write("conf/a.md", "refund")
	sh.write("conf/ambit.yaml", "tenants: {id: t, users: {id: li}, documents: {path: /a.md, file: a.md, access: {public: true}}}")
	t.Setenv("AMBIT_EMBEDDER", "none")
	stop := sh.serve("--data elsewhere --config conf/ambit.yaml")
	info, err := os.Stat("elsewhere/admin.key")
	require.NoError(t, err)
	require.True(t, info.Mode().Perm() == 0o600 || runtime.GOOS == "windows")
	sh.finds("li", "/a.md")
	sh.ok("users disable li")
	stop()

	t.Setenv("AMBIT_ADMIN_KEY", "k")
	sh.serve("--data elsewhere --config conf/ambit.yaml")
	sh.fails("search refund --user li", "disabled")
	sh.ok("apply conf/ambit.yaml")
	sh.finds("li", "/a.md")
}

func TestServeRefusesFlagsThatCannotWork(t *testing.T) {
	sh := newShell(t)
	defer slog.SetDefault(slog.Default())
	for flags, message := range map[string]string{
		"--embedder opnai":       "local, openai or none",
		"--embedder-model m":     "need --embedder openai",
		"--tls-cert cert.pem":    "both --tls-cert and --tls-key",
		"--config missing.yaml":  "missing.yaml",
		"--embedder-dir missing": "missing",
	} {
		sh.fails("serve --listen 127.0.0.1:0 "+flags, message)
	}
}

func TestACommandWaitsForAServerThatIsStarting(t *testing.T) {
	sh := newShell(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	failure := make(chan string, 1)
	go func() {
		_, _, stderr := sh.run("tenants create acme --server " + free.Addr().String())
		failure <- stderr
	}()
	sh.serve("--embedder none --data elsewhere --listen " + free.Addr().String())
	require.Empty(t, <-failure)
}
