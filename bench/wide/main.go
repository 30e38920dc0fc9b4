// Command wide times every feature but the plain search, through each interface of the real binary, on a small and a
// large tenant. Then it measures what churn leaves behind, and what idle tenants cost. Its inputs are made up, and seeded.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/internal/client"
)

var (
	binary    = flag.String("binary", "", "the binary to run, in place of one built from this tree")
	only      = flag.String("only", "", "a regular expression for the features to time; churn and idle are two of them")
	documents = flag.Int("documents", 100_000, "documents, records and files in the large tenant")
	churned   = flag.Int("churned", 5000, "documents that are replaced ten times")
	tenants   = flag.Int("tenants", 1000, "idle tenants")
)

var (
	admin   = client.WithKey(context.Background(), process.AdminKey)
	scratch string
	// cleanups run last to first, also when a step fails.
	cleanups []func()
)

func main() {
	flag.Parse()
	wanted := must(regexp.Compile(*only))
	scratch = must(os.MkdirTemp("", "ambit-wide"))
	cleanups = append(cleanups, func() { _ = os.RemoveAll(scratch) })
	defer cleanUp()
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	defer context.AfterFunc(interrupted, func() { check(interrupted.Err()) })()
	if *binary == "" {
		*binary = must(process.Build(admin, scratch))
	}
	timeFeatures(wanted)
	if wanted.MatchString("churn") {
		churn()
	}
	if wanted.MatchString("idle") {
		idle()
	}
}

func cleanUp() {
	for i := range cleanups {
		cleanups[len(cleanups)-1-i]()
	}
}

func check(err error) {
	if err != nil {
		_ = log.Output(2, err.Error())
		cleanUp()
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// serve starts a server on a new data folder.
func serve(flags ...string) *process.Server {
	s := &process.Server{
		Binary: *binary, Data: filepath.Join(must(os.MkdirTemp(scratch, "")), "data"), Flags: append(flags, "--log-level", "warn"),
	}
	check(s.Start(admin))
	cleanups = append(cleanups, func() { _ = s.Process.Kill() })
	return s
}

// discard stops a server and frees its disk.
func discard(s *process.Server) {
	check(s.Stop())
	check(os.RemoveAll(filepath.Dir(s.Data)))
}

// restart returns how long the server takes to answer again, and how much CPU time.
func restart(s *process.Server) cost {
	check(s.Stop())
	start := time.Now()
	check(s.Start(admin))
	return cost{time.Since(start), s.CPU()}
}

// settle waits until the server has used next to no CPU time for a while.
func settle(s *process.Server, quiet time.Duration) {
	for before := -time.Hour; s.CPU()-before > quiet/10; time.Sleep(quiet) {
		before = s.CPU()
	}
}

// cost is wall time, and the server's CPU time meanwhile.
type cost struct{ wall, cpu time.Duration }

func (c cost) String() string { return ms(c.wall) + " (" + ms(c.cpu) + ")" }

func measure(s *process.Server, do func()) cost {
	start, cpu := time.Now(), s.CPU()
	do()
	return cost{time.Since(start), s.CPU() - cpu}
}

// ms writes milliseconds to two figures.
func ms(d time.Duration) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(d.Seconds()*1000, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
