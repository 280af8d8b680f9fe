package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	duckDBName   = "DuckDB"
	duckDBMethod = "DuckDB: the whole command, with `threads` and `memory_limit` set as for ooc. Ingest makes a table of the distinct edges, sorted one way, " +
		"checked by their count. PageRank is a join and a grouping for each iteration, in float64, after a pass for the degrees; it stores the ranks, and every one is checked."

	duckDBIngest = `CREATE TABLE edges AS SELECT DISTINCT source, target
		FROM read_csv('%s', delim = ' ', header = false, columns = {source: 'UINTEGER', target: 'UINTEGER'}) ORDER BY source, target;`
	duckDBDegrees = `CREATE TEMP TABLE vertices AS SELECT id, sum(outgoing)::INTEGER AS degree
		FROM (SELECT source AS id, 1 AS outgoing FROM edges UNION ALL SELECT target, 0 FROM edges) GROUP BY id;
		SET VARIABLE n = (SELECT count(*) FROM vertices);
		CREATE TEMP TABLE state AS SELECT id, degree, 1 / getvariable('n') AS rank FROM vertices;`
	duckDBIteration = `SET VARIABLE stranded = (SELECT coalesce(sum(rank), 0) FROM state WHERE degree = 0);
		CREATE OR REPLACE TEMP TABLE pulled AS SELECT target AS id, sum(share) AS total
		FROM edges JOIN (SELECT id, rank / degree AS share FROM state WHERE degree > 0) ON source = id GROUP BY target;
		CREATE OR REPLACE TEMP TABLE state AS
		SELECT id, degree, (0.15 + 0.85 * getvariable('stranded')) / getvariable('n') + 0.85 * coalesce(total, 0) AS rank
		FROM vertices LEFT JOIN pulled USING (id);`
	duckDBKeepRanks = `CREATE OR REPLACE TABLE ranks AS SELECT id, rank FROM state;`
)

func hasDuckDB() bool {
	_, err := exec.LookPath("duckdb")
	return err == nil
}

func (b *bench) duckDBPath(d *dataset) string { return filepath.Join(b.dir, d.name+".duckdb") }

func (b *bench) duckDBScript(database, script, reads string, timeout time.Duration) (sample, error) {
	spill := filepath.Join(b.dir, "duckdb-spill")
	defer os.RemoveAll(spill)
	limits := fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'; SET temp_directory = '%s';", b.threads, b.memory, sqlText(spill))
	s, _, err := b.measure(command{args: []string{"duckdb", "-bail", database, "-c", limits + script}, reads: reads, timeout: timeout})
	return s, err
}

func sqlText(text string) string { return strings.ReplaceAll(text, "'", "''") }

func duckDBQuery(database, query string) ([]byte, error) {
	return outputOf(exec.Command("duckdb", "-csv", database, "-c", query))
}

func (b *bench) duckDBLoad(d *dataset, timeout time.Duration) (s sample, err error) {
	text, err := d.text()
	if err != nil {
		return s, err
	}
	err = remake(b.duckDBPath(d), func(partial string) (err error) {
		defer os.Remove(partial + ".wal") // left if it is stopped
		if s, err = b.duckDBScript(partial, fmt.Sprintf(duckDBIngest, sqlText(text)), text, timeout); err != nil {
			return err
		}
		output, err := duckDBQuery(partial, "SELECT count(*) AS edges FROM edges")
		if err != nil {
			return err
		}
		s.Disk, err = diskSize(partial)
		return errors.Join(err, checkPrinted(output, `(\d+)`, d.graph().Out.Len()))
	})
	return s, err
}

func (b *bench) duckDBIngest(d *dataset) contender {
	return contender{duckDBName, duckDBMethod, func() (sample, error) { return b.duckDBLoad(d, b.timeout) }}
}

func (b *bench) duckDBPageRank(t *task) contender {
	return contender{duckDBName, duckDBMethod, func() (sample, error) {
		database := b.duckDBPath(t.data)
		if !exists(database) {
			if _, err := b.duckDBLoad(t.data, 0); err != nil {
				return sample{}, err
			}
		}
		s, err := b.duckDBScript(database, duckDBDegrees+strings.Repeat(duckDBIteration, iterations)+duckDBKeepRanks, database, b.timeout)
		if err != nil {
			return s, err
		}
		ranks, err := duckDBQuery(database, "SELECT id, rank FROM ranks ORDER BY id; DROP TABLE ranks")
		if err != nil {
			return s, err
		}
		return s, t.checkCSV(ranks)
	}}
}
