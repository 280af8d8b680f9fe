package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/peer"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/bench/plain"
)

const structureMethod = "Communities and forests: ooc's time is the whole command. A peer's is that of one call from Python, with its defaults, " +
	"on a graph already in memory: igraph's `community_leiden` and `spanning_tree` on one thread, and NetworKit's `ParallelLeiden` and `KruskalMSF`. " +
	"The suite itself works out each modularity from the communities, and checks each forest's weight against Kruskal's method."

//go:embed peer_structure.py
var structureDriver string

// A judged job has results that differ from one contender to the next.
type judged struct {
	algorithm string
	data      *workload.Dataset
	// ofCSV reads ooc's result as a peer prints its own, and judge returns the quality of that.
	ofCSV func(text []byte) ([]float64, error)
	judge func(result []float64) (string, error)
}

func (b *bench) structure() error {
	jobs := []judged{communities(b.RMAT(b.Scale, workload.RMATDegree, false)), forest(b.Grid())}
	if b.Crawl != "" {
		web, err := b.Web()
		if err != nil {
			return err
		}
		jobs = slices.Insert(jobs, 0, communities(web))
	}
	var lines [][]string
	for _, job := range jobs {
		if !b.wants(job.algorithm) {
			continue
		}
		title, quality := job.algorithm+", "+job.data.Title, map[string]string{}
		contenders := []measure.Contender{job.contender(oocName, quality, b.oocResult)}
		if b.Python != "" {
			for _, name := range []string{"igraph", "NetworKit"} {
				contenders = append(contenders, job.contender(name, quality, func(job judged) (measure.Sample, []float64, error) { return b.peerResult(name, job) }))
			}
		}
		for _, s := range b.race(title, contenders...).Samples {
			lines = append(lines, []string{title, s.Who, b.timeCell(s), mebibytes(s.RSS), quality[s.Who]})
		}
	}
	b.printTable("Communities and forests.", []string{"Job", "", "Seconds", "Peak RSS, MiB", "Quality"}, lines)
	return nil
}

func (j judged) contender(who string, quality map[string]string, run func(judged) (measure.Sample, []float64, error)) measure.Contender {
	return measure.Contender{Who: who, Method: structureMethod, Run: func() (measure.Sample, error) {
		s, result, err := run(j)
		if err == nil {
			quality[who], err = j.judge(result)
		}
		return s, err
	}}
}

func (b *bench) oocResult(job judged) (measure.Sample, []float64, error) {
	store, err := b.store(job.data)
	if err != nil {
		return measure.Sample{}, nil, err
	}
	defer b.removeRun(store)
	s, _, err := b.oocCommand(b.Memory, measure.Command{Args: []string{"run", job.algorithm, store, "--name", runName, "--fresh"}, Reads: store})
	if err != nil {
		return s, nil, err
	}
	text, err := measure.OutputOf(exec.Command(b.ooc, "export", store, runName, "--quiet"))
	if err != nil {
		return s, nil, err
	}
	result, err := job.ofCSV(text)
	return s, result, err
}

func (b *bench) peerResult(name string, job judged) (measure.Sample, []float64, error) {
	d := job.data.BothWays()
	input, err := b.Renumbered(d)
	if err != nil {
		return measure.Sample{}, nil, err
	}
	args := []string{b.Python, "-c", structureDriver, name, job.algorithm, input, strconv.Itoa(len(d.Graph().IDs)), strconv.Itoa(b.Threads)}
	s, output, err := b.Measure(measure.Command{Args: args, Timeout: b.Timeout})
	numbers := peer.AllPrinted(output, `(\S+)`)
	if err != nil || len(numbers) < 2 {
		return s, nil, cmp.Or(err, errors.New("it printed no result"))
	}
	s.Seconds = numbers[0]
	return s, numbers[1:], nil
}

// communities has a result of one number for each vertex.
func communities(d *workload.Dataset) judged {
	undirected := d.BothWays()
	return judged{
		algorithm: "leiden", data: d,
		ofCSV: func(text []byte) (names []float64, err error) {
			err = workload.EachRow(bytes.NewReader(text), func(_ uint32, name float64) error {
				names = append(names, name)
				return nil
			})
			return names, err
		},
		judge: func(names []float64) (string, error) {
			if err := workload.Same("vertices", len(names), len(d.Graph().IDs)); err != nil {
				return "", err
			}
			return fmt.Sprintf("modularity %.4f", modularity(undirected.Graph(), names)), nil
		},
	}
}

func modularity(undirected *plain.Graph, names []float64) float64 {
	var ends, inside, squares float64
	volumes := map[float64]float64{}
	for v, name := range names {
		neighbors := undirected.Out.Of(uint32(v))
		degree := float64(len(neighbors))
		for _, neighbor := range neighbors {
			if neighbor == uint32(v) {
				degree--
			} else if names[neighbor] == name {
				inside++
			}
		}
		volumes[name] += degree
		ends += degree
	}
	for _, volume := range volumes {
		squares += volume * volume
	}
	return inside/ends - squares/ends/ends
}

// forest has a result of one number, its weight.
func forest(d *workload.Dataset) judged {
	return judged{
		algorithm: "forest", data: d,
		ofCSV: func(text []byte) ([]float64, error) {
			var total float64
			for _, weight := range peer.AllPrinted(text, `,([\d.]+)\n`) {
				total += weight
			}
			return []float64{total}, nil
		},
		judge: func(weight []float64) (string, error) {
			return fmt.Sprintf("weight %.0f", weight[0]), workload.Compare(weight, []float64{d.Graph().ForestWeight()}, 0)
		},
	}
}
