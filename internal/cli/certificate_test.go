package cli_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	sh, roots := newShell(t), x509.NewCertPool()
	issue := func(name string) (chain, key string) {
		public, private, err := ed25519.GenerateKey(nil)
		require.NoError(t, err)
		template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
		signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		secret, err := x509.MarshalPKCS8PrivateKey(private)
		require.NoError(t, err)
		chain = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
		roots.AppendCertsFromPEM([]byte(chain))
		return chain, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
	}
	serves := func(name string) {
		t.Helper()
		conn, err := tls.Dial("tcp", strings.TrimPrefix(os.Getenv("AMBIT_SERVER"), "https://"), &tls.Config{RootCAs: roots, ServerName: name})
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	}
	chain, key := issue("old.test")
	sh.write("tls.crt", chain)
	sh.write("tls.key", key)
	sh.serve("--embedder none --tls-cert tls.crt --tls-key tls.key")
	serves("old.test")

	chain, key = issue("new.test")
	sh.write("tls.crt", chain)
	serves("old.test")
	sh.write("tls.key", key)
	serves("new.test")
}
