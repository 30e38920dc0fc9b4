package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/bench/workload"
	"github.com/ambit-rag/ambit/retrieval/analyze"
)

// pgvector is PostgreSQL with half-precision vectors, a graph, and full-text search over terms that the client brings.
type pgvector struct {
	corpus
	pool  *pgxpool.Pool
	table string
	pids  sync.Map
}

func openPgvector(ctx context.Context, url string, c corpus) (*pgvector, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	p := &pgvector{corpus: c, table: fmt.Sprint("bench_", c.chunks())}
	config.MaxConns, config.MaxConnIdleTime, config.MaxConnLifetime = clients, 24*time.Hour, 24*time.Hour
	config.ConnConfig.RuntimeParams = map[string]string{
		"max_parallel_workers_per_gather": "0", "jit": "off", "work_mem": "256MB", "maintenance_work_mem": "2GB",
		"plan_cache_mode": "force_custom_plan", "hnsw.iterative_scan": "relaxed_order",
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		p.pids.Store(int(conn.PgConn().PID()), true)
		return nil
	}
	p.pool, err = pgxpool.NewWithConfig(ctx, config)
	return p, err
}

func (p *pgvector) name() string { return "pgvector" }

func (p *pgvector) settings() (settings, variants []string) {
	return []string{"ef 100", "ef 200", "ef 400", "ef 1000", "exact"}, nil
}

func (p *pgvector) cpu() (sum time.Duration) {
	for pid := range p.pids.Range {
		sum += process.CPU(pid.(int))
	}
	return sum
}

func vectorText(vector []float32) string {
	text, _ := json.Marshal(vector)
	return string(text)
}

func (p *pgvector) load(ctx context.Context) (time.Duration, error) {
	var loaded bool
	if err := p.pool.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", p.table+"_graph").Scan(&loaded); err != nil || loaded {
		return 0, err
	}
	if _, err := p.pool.Exec(ctx, fmt.Sprintf(`CREATE EXTENSION IF NOT EXISTS vector; DROP TABLE IF EXISTS %[1]s;
		CREATE TABLE %[1]s (id int PRIMARY KEY, groups text[], region text, in_force bool, path text, text text,
			words tsvector STORAGE MAIN, embedding halfvec(%d) STORAGE PLAIN)`, p.table, len(p.Centre))); err != nil {
		return 0, err
	}
	took, err := p.inBatches(func(first, end int) error {
		var batch pgx.Batch
		for n := first; n < end; n++ {
			d := p.Document(n)
			for position, chunk := range p.Chunks(n) {
				counts, _ := analyze.Chunk(nil, "", chunk.Text)
				var words strings.Builder
				for i, c := range counts {
					fmt.Fprintf(&words, "%x:%d ", c.Term, i+1)
				}
				batch.Queue("INSERT INTO "+p.table+" VALUES ($1, $2, $3, $4, $5, $6, $7::text::tsvector, $8::text::halfvec)",
					n*workload.ChunksPerDocument+position, d.Groups, d.Region, d.InForce, d.Path, chunk.Text, words.String(), vectorText(chunk.Vector))
			}
		}
		return p.pool.SendBatch(ctx, &batch).Close()
	})
	if err == nil {
		_, err = p.pool.Exec(ctx, fmt.Sprintf(`CREATE INDEX ON %[1]s USING gin (groups); CREATE INDEX ON %[1]s USING gin (words);
			CREATE INDEX %[1]s_graph ON %[1]s USING hnsw (embedding halfvec_ip_ops); ANALYZE %[1]s`, p.table))
	}
	return took, err
}

func (p *pgvector) search(ctx context.Context, q query) (ids []int, err error) {
	var batch pgx.Batch
	distance := "embedding <#> $3::text::halfvec"
	if ef, walks := strings.CutPrefix(q.setting, "ef "); walks {
		batch.Queue("SELECT set_config('hnsw.ef_search', $1, true)", ef)
	} else {
		distance = "(" + distance + ") + 0" // which no index can serve
	}
	visible := " FROM " + p.table + " WHERE groups && $1 AND region = ANY($2) AND in_force"
	dense := fmt.Sprintf("SELECT id, %s AS score%s ORDER BY 2 LIMIT %d", distance, visible, candidates)
	statement, args := "WITH d AS MATERIALIZED ("+dense+") SELECT id, '' FROM d ORDER BY score + 0",
		[]any{q.user.Groups, append([]string{workload.National}, q.user.Regions...), vectorText(q.Vector)}
	if !q.vectorOnly {
		var terms []string
		for _, term := range analyze.Query(q.Text) {
			terms = append(terms, fmt.Sprintf("%x", term))
		}
		args = append(args, strings.Join(terms, " | "))
		statement = fmt.Sprintf(`WITH d AS (%s),
			k AS (SELECT id, -ts_rank(words, $4::text::tsquery) AS score%s AND words @@ $4::text::tsquery ORDER BY 2 LIMIT %d),
			ranks AS (SELECT id, rank() OVER (ORDER BY score) FROM d UNION ALL SELECT id, rank() OVER (ORDER BY score) FROM k),
			best AS (SELECT id, sum(1.0 / (60 + rank)) AS score FROM ranks GROUP BY id ORDER BY 2 DESC LIMIT %d)
			SELECT id, text FROM best JOIN %s USING (id) ORDER BY score DESC`, dense, visible, candidates, topK, p.table)
	}
	batch.Queue(statement, args...).Query(func(rows pgx.Rows) error {
		var id int
		_, err := pgx.ForEachRow(rows, []any{&id, new(string)}, func() error {
			ids = append(ids, id)
			return nil
		})
		return err
	})
	err = p.pool.SendBatch(ctx, &batch).Close()
	return ids, err
}
