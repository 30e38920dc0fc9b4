package metrics

// The gauges of sources.
var (
	SyncLag = Gauge("ambit_sync_lag_seconds",
		"The age of the oldest change at a source that is not yet searchable or, past its target, of the last good scan.", "tenant")
	SourceLastSuccess   = Gauge("ambit_source_last_success_timestamp_seconds", "When a source's last good scan began, or 0.", "tenant", "source")
	SourceHeldDeletions = Gauge("ambit_source_held_deletions", "Deletions that wait for approval.", "tenant", "source")
)
