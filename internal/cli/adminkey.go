package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/ambit-rag/ambit/internal/admin"
)

const (
	defaultData  = "ambit-data"
	adminKeyFile = "admin.key"
)

// adminKey returns the operator's key, or else the one in the data folder, which it makes if there is none.
func adminKey(data string) (string, error) {
	if key := strings.TrimSpace(os.Getenv("AMBIT_ADMIN_KEY")); key != "" {
		return key, nil
	}
	file := filepath.Join(data, adminKeyFile)
	key, err := readTrimmed(file)
	if key != "" || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return key, err
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return "", err
	}
	_ = os.Remove(file) // an empty file would keep its permissions
	key = admin.NewSecret()
	if err := os.WriteFile(file, []byte(key+"\n"), 0o600); err != nil {
		return "", err
	}
	slog.Info("made an admin key", "file", file)
	return key, nil
}

func readTrimmed(file string) (string, error) {
	text, err := os.ReadFile(file)
	return strings.TrimSpace(string(text)), err
}

// signpost names the file in which a running server tells its owner's other commands where its data folder is.
func signpost(port string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "ambit", "servers", port)
}

// postSign writes the signpost until remove is called. Where it cannot, commands need AMBIT_KEY or AMBIT_DATA.
func postSign(address net.Addr, data string) (remove func()) {
	if os.Getenv("AMBIT_ADMIN_KEY") != "" {
		return func() {} // any key in the folder is from an earlier run
	}
	_, port, _ := net.SplitHostPort(address.String())
	file := signpost(port)
	if data, err := filepath.Abs(data); err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(data), 0o600)
	}
	return func() { _ = os.Remove(file) }
}

// localAdminKey gives calls the admin key of the server on a port of this machine. It looks once that server has
// answered, because one that is starting has yet to make its key.
type localAdminKey string

func (localAdminKey) RequireTransportSecurity() bool { return false }

func (port localAdminKey) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	posted, _ := readTrimmed(signpost(string(port)))
	key, _ := readTrimmed(filepath.Join(cmp.Or(posted, os.Getenv("AMBIT_DATA"), defaultData), adminKeyFile))
	if posted == "" || key == "" {
		key = cmp.Or(strings.TrimSpace(os.Getenv("AMBIT_ADMIN_KEY")), key)
	}
	return map[string]string{"authorization": "Bearer " + key}, nil
}
