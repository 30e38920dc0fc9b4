package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ambit-rag/ambit/internal/metrics"
)

// Metrics returns the handler of GET /metrics. It asks for no key, and belongs on a port of its own.
func (s *Server) Metrics() http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(metrics.Gauges(s.gauges))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, own},
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	return routes
}

// gauges reads what is measured at each scrape, so that a deleted tenant leaves no series behind.
func (s *Server) gauges(set metrics.Setter) {
	number := map[bool]float64{true: 1}
	for _, b := range s.Indexes.Backlogs() {
		set(metrics.Backlog, float64(b.Text), b.Tenant, "text")
		set(metrics.Backlog, float64(b.Vectors), b.Tenant, "vectors")
		set(metrics.Failing, float64(b.Failing), b.Tenant)
		set(metrics.IndexLag, b.Lag.Seconds(), b.Tenant)
		set(metrics.Rebuilding, number[b.Rebuilding], b.Tenant)
	}
	s.Sources.Gauges(set)
	set(metrics.EmbedderFailing, number[s.Models.Err() != nil])
}
