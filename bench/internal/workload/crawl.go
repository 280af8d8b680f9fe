package workload

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/ooc/ooc/internal/generate"
)

// strayEvery is one in how many of a copy's links lead into a random copy.
const strayEvery = 200

// Web returns enough linked copies of the crawl that --crawl names to have at least 2^scale ids.
// The page that --crawl-source names changes places with page 0, where searches start.
func (m *Maker) Web() (*Dataset, error) {
	links, pages, err := readCrawl(m.Crawl, m.CrawlSource)
	if err != nil {
		return nil, fmt.Errorf("--crawl: %w", err)
	}
	copies := uint32(1) << bits.Len32((1<<m.Scale-1)/pages)
	edges := func(yield func(generate.Edge) bool) {
		random := rand.New(rand.NewPCG(1, 1))
		for home := range copies {
			for _, link := range links {
				away := home
				if random.IntN(strayEvery) == 0 {
					away = random.Uint32N(copies)
				}
				if !yield(generate.Edge{Source: home*pages + link.Source, Target: away*pages + link.Target}) {
					return
				}
			}
		}
	}
	stem, _, _ := strings.Cut(filepath.Base(m.Crawl), ".")
	name := fmt.Sprintf("%s-%d-%d", stem, copies, m.CrawlSource)
	d := m.datasetOf(name, fmt.Sprintf("%d × %s", copies, stem), int(copies*pages), edges, false)
	d.Rows = int64(copies) * int64(len(links))
	return d, nil
}

// readCrawl reads lines of two page numbers, gzipped if the name says so. pages is one more than the greatest.
func readCrawl(path string, source uint32) (links []generate.Edge, pages uint32, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, 0, err
		}
	}
	swapped := map[uint32]uint32{0: source, source: 0}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "#") {
			continue
		}
		var ends [2]uint32
		if _, err := fmt.Sscan(lines.Text(), &ends[0], &ends[1]); err != nil {
			return nil, 0, fmt.Errorf("the line %q is not two page numbers", lines.Text())
		}
		for i, page := range ends {
			if other, isSwapped := swapped[page]; isSwapped {
				ends[i] = other
			}
			pages = max(pages, ends[i]+1)
		}
		links = append(links, generate.Edge{Source: ends[0], Target: ends[1]})
	}
	if len(links) == 0 && lines.Err() == nil {
		return nil, 0, fmt.Errorf("%s has no links", path)
	}
	return links, pages, lines.Err()
}
