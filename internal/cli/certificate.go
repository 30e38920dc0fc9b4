package cli

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate returns nil without TLS. Each new connection gets the pair that the files hold by then.
func (f *serveFlags) certificate() (*tls.Config, error) {
	if f.tlsCert == "" && f.tlsKey == "" {
		return nil, nil
	}
	if f.tlsCert == "" || f.tlsKey == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	files := &keyPair{chainFile: f.tlsCert, keyFile: f.tlsKey}
	if _, err := files.read(); err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := files.read()
		if err != nil {
			slog.Warn("cannot use the changed --tls-cert and --tls-key, so the last good pair is served", "error", err)
		}
		return pair, nil
	}}, nil
}

// keyPair follows two files, which a renewal may replace one after the other.
type keyPair struct {
	chainFile, keyFile string

	mu         sync.Mutex
	chain, key []byte
	good       *tls.Certificate
}

// read returns the last good pair. It also returns an error the first time that it finds the files unusable.
func (k *keyPair) read() (*tls.Certificate, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	chain, noChain := os.ReadFile(k.chainFile)
	key, noKey := os.ReadFile(k.keyFile)
	if k.good != nil && bytes.Equal(chain, k.chain) && bytes.Equal(key, k.key) {
		return k.good, nil
	}
	k.chain, k.key = chain, key
	pair, err := tls.X509KeyPair(chain, key)
	if err == nil {
		k.good = &pair
	}
	return k.good, cmp.Or(noChain, noKey, err)
}
