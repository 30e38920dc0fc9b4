// Package process runs the real binary for the benchmarks, and reads from Linux what a process costs.
package process

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ambit-rag/ambit/internal/client"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// AdminKey is that of every Server.
const AdminKey = "the-admin-key-of-the-benchmark"

// Build makes the binary in a folder, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "ambit")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/ambit-rag/ambit/cmd/ambit").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build Ambit: %w\n%s", err, output)
	}
	return binary, nil
}

// Server is `ambit serve` with no embedder, and otherwise its defaults.
type Server struct {
	Binary, Data string
	// Flags are added to its command line.
	Flags []string

	// Start sets the rest.
	*client.Client
	Conn    *grpc.ClientConn
	Address string
	Process *os.Process
	command *exec.Cmd
}

// FreeAddress returns one on loopback.
func FreeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// Start returns once the server answers.
func (s *Server) Start(ctx context.Context) (err error) {
	if s.Address, err = FreeAddress(); err != nil {
		return err
	}
	s.command = exec.Command(s.Binary, append([]string{"serve", "--data", s.Data, "--listen", s.Address, "--embedder", "none"}, s.Flags...)...)
	s.command.Env, s.command.Stderr = append(os.Environ(), "AMBIT_ADMIN_KEY="+AdminKey), os.Stderr
	const soon = 20 * time.Millisecond
	s.Conn, err = grpc.NewClient(s.Address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: soon, MaxDelay: soon}, MinConnectTimeout: time.Minute}))
	if err != nil {
		return err
	}
	if err := s.command.Start(); err != nil {
		return err
	}
	s.Client, s.Process = client.New(s.Conn), s.command.Process
	ctx, cancel := context.WithTimeout(client.WithKey(ctx, AdminKey), 2*time.Minute)
	defer cancel()
	_, err = s.ListTenants(ctx, &ambitv1.ListTenantsRequest{}, grpc.WaitForReady(true))
	return err
}

// Stop returns once the server has ended.
func (s *Server) Stop() error {
	return cmp.Or(s.Conn.Close(), s.Process.Signal(os.Interrupt), s.command.Wait())
}

// CPU returns the time that the server has used since it started.
func (s *Server) CPU() time.Duration { return CPU(s.Process.Pid) }

// Resident returns the server's memory, in bytes.
func (s *Server) Resident() int64 { return s.memory("VmRSS:") }

// Mapped returns the share of that which mirrors files, and which the system can take back.
func (s *Server) Mapped() int64 { return s.memory("RssFile:") }

func (s *Server) memory(kind string) (size int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	_, rest, _ := strings.Cut(string(status), kind)
	_, _ = fmt.Sscan(rest, &size)
	return size << 10
}
