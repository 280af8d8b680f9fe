package peer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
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

// HasDuckDB reports whether duckdb is on the PATH.
func HasDuckDB() bool {
	_, err := exec.LookPath("duckdb")
	return err == nil
}

func (p *Set) duckDBPath(d *workload.Dataset) string { return filepath.Join(p.Dir, d.Name+".duckdb") }

func (p *Set) duckDBScript(database, script, reads string, timeout time.Duration) (measure.Sample, error) {
	spill := filepath.Join(p.Dir, "duckdb-spill")
	defer os.RemoveAll(spill)
	limits := fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'; SET temp_directory = '%s';", p.Threads, p.Memory, sqlText(spill))
	s, _, err := p.Measure(measure.Command{Args: []string{"duckdb", "-bail", database, "-c", limits + script}, Reads: reads, Timeout: timeout})
	return s, err
}

func sqlText(text string) string { return strings.ReplaceAll(text, "'", "''") }

func duckDBQuery(database, query string) ([]byte, error) {
	return measure.OutputOf(exec.Command("duckdb", "-csv", database, "-c", query))
}

func (p *Set) duckDBLoad(d *workload.Dataset, timeout time.Duration) (s measure.Sample, err error) {
	text, err := d.Text()
	if err != nil {
		return s, err
	}
	err = measure.Remake(p.duckDBPath(d), func(partial string) (err error) {
		defer os.Remove(partial + ".wal") // left if it is stopped
		if s, err = p.duckDBScript(partial, fmt.Sprintf(duckDBIngest, sqlText(text)), text, timeout); err != nil {
			return err
		}
		output, err := duckDBQuery(partial, "SELECT count(*) AS edges FROM edges")
		if err != nil {
			return err
		}
		s.Disk, err = measure.DiskSize(partial)
		return errors.Join(err, checkPrinted(output, `(\d+)`, d.Graph().Out.Len()))
	})
	return s, err
}

// DuckDBIngest makes a sorted table of the distinct edges.
func (p *Set) DuckDBIngest(d *workload.Dataset) measure.Contender {
	return measure.Contender{Who: duckDBName, Method: duckDBMethod, Run: func() (measure.Sample, error) { return p.duckDBLoad(d, p.Timeout) }}
}

// DuckDBPageRank ranks in SQL.
func (p *Set) DuckDBPageRank(t *workload.Task) measure.Contender {
	return measure.Contender{Who: duckDBName, Method: duckDBMethod, Run: func() (measure.Sample, error) {
		database := p.duckDBPath(t.Data)
		if !measure.Exists(database) {
			if _, err := p.duckDBLoad(t.Data, 0); err != nil {
				return measure.Sample{}, err
			}
		}
		s, err := p.duckDBScript(database, duckDBDegrees+strings.Repeat(duckDBIteration, workload.Iterations)+duckDBKeepRanks, database, p.Timeout)
		if err != nil {
			return s, err
		}
		ranks, err := duckDBQuery(database, "SELECT id, rank FROM ranks ORDER BY id; DROP TABLE ranks")
		if err != nil {
			return s, err
		}
		return s, t.CheckCSV(ranks)
	}}
}
