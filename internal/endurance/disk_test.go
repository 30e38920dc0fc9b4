//go:build linux

package endurance

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// jammed returns once writes have failed while searches have gone on.
func (l *load) jammed(n *node) {
	failures, searches := l.failures.Load(), l.searches.Load()
	eventually(n.t, "writes fail and searches go on", func() bool { return l.failures.Load() > failures+20 && l.searches.Load() > searches+20 })
}

// A limit on the size of files makes writes stop part of the way, even within what a file has already taken.
func TestWritesThatStopPartOfTheWay(t *testing.T) {
	n := newNode(t).start().withTenant()
	l := startLoad(t, n)
	limit := func(bytes uint64) {
		require.NoError(t, unix.Prlimit(n.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	for round := range size(2, 20) {
		l.await(40)
		limit(uint64(round%4) * 3000)
		l.jammed(n)
		text, err := n.run("doctor", "--server", n.url)
		require.Error(t, err)
		require.Regexp(t, `failed +catalog`, text)
		if round%2 == 0 {
			limit(unix.RLIM_INFINITY)
		} else {
			n.kill()
			n.start()
		}
		l.await(10)
		l.converge()
		l.resume()
	}
}

// The server goes on, is killed or is stopped in turn, and has to start again before any room is made.
func TestAFullDisk(t *testing.T) {
	n := newNode(t)
	if err := unix.Mount("tmpfs", n.data, "tmpfs", 0, "size=64m"); errors.Is(err, os.ErrPermission) {
		t.Skip("this needs the right to mount a small file system")
	} else {
		require.NoError(t, err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(n.data, unix.MNT_DETACH)) })
	l, ballast := startLoad(t, n.start().withTenant()), filepath.Join(n.data, "ballast")
	fill := func() {
		file, err := os.OpenFile(ballast, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		require.NoError(t, err)
		for block := make([]byte, 64<<10); err == nil; {
			_, err = file.Write(block)
		}
		require.ErrorIs(t, errors.Join(err, file.Close()), unix.ENOSPC)
	}
	for round := range size(3, 21) {
		l.await(40)
		fill()
		l.jammed(n)
		if round%3 > 0 {
			n.end([]unix.Signal{unix.SIGKILL, unix.SIGTERM}[round%3-1])
			fill()
			l.jammed(n.start())
		}
		require.NoError(t, os.Remove(ballast))
		l.await(10)
		l.converge()
		l.resume()
	}
}
