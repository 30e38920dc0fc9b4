//go:build linux

package endurance

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func TestKilledAtRandomMoments(t *testing.T) {
	n, random := newNode(t).start().withTenant(), rand.New(rand.NewPCG(1, 2))
	l := startLoad(t, n)
	for round := 1; round <= size(5, 200); round++ {
		l.await(1 + random.IntN(40))
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
		n.kill()
		if round%5 == 0 { // and again while it starts
			starting := launch(t, n.command("serve"))
			time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
			starting.end(syscall.SIGKILL)
		}
		n.start()
		if round%20 == 0 {
			l.converge()
			l.resume()
		}
	}
	l.converge()
}

func TestDamagedIndexFiles(t *testing.T) {
	n, random := newNode(t).start().withTenant(), rand.New(rand.NewPCG(3, 4))
	l := startLoad(t, n)
	for round := range size(4, 40) {
		l.await(60)
		l.converge()
		n.kill()
		files, _ := filepath.Glob(filepath.Join(n.data, "index", "*", "*", "*.seg"))
		require.NotEmpty(t, files)
		for _, file := range files {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			switch at := random.IntN(len(data) + 1); {
			case round%4 == 0 && at < len(data):
				data[at] ^= 1 << random.IntN(8)
			case round%4 == 1:
				data = data[:at]
			case round%4 == 2:
				clear(data[at:])
			default:
				data = []byte("not an index")
			}
			require.NoError(t, os.WriteFile(file, data, 0o600))
		}
		n.start()
		l.converge()
		l.resume()
	}
}

func TestASecondProcessLeavesTheFolderAlone(t *testing.T) {
	n := newNode(t).start().withTenant()
	l := startLoad(t, n)
	l.await(20)
	text, err := n.run("serve")
	require.Error(t, err)
	require.Contains(t, text, "another process is using "+n.data)
	l.await(20)
	l.converge()
	require.Zero(t, l.failures.Load())
	n.end(syscall.SIGTERM)
	require.True(t, n.ProcessState.Success())
}

func TestABackupUnderLoad(t *testing.T) {
	n, file := newNode(t).start().withTenant(), filepath.Join(t.TempDir(), "ambit.backup")
	l := startLoad(t, n)
	l.await(80)
	before := l.snapshot()
	text, err := n.run("backup", file)
	require.NoError(t, err, text)
	l.stop()
	require.Zero(t, l.failures.Load())
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode())
	text, _ = n.run("backup", file)
	require.Contains(t, text, "exists")

	restored := newNode(t)
	text, err = restored.run("restore", file)
	require.NoError(t, err, text)
	// It has all that was acknowledged before it began.
	for doc := range l.histories {
		l.histories[doc].acknowledged = before[doc].acknowledged
	}
	l.nodes.Store(&[]*node{restored.start()})
	l.converge()
	status, err := restored.api().GetStatus(n.admin, &ambitv1.GetStatusRequest{Tenant: "acme"})
	require.NoError(t, err)
	require.NotZero(t, status.Documents)
	text, err = restored.run("doctor", "--server", restored.url)
	require.NoError(t, err, text)
}
