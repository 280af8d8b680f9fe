package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
)

// Bytes on disk for each row of input. Graphs with many edges a vertex take about two thirds of
// this, and those with one or two about half as much again.
const (
	storeBytes, storeWeightBytes     = 11, 12
	scratchBytes, scratchWeightBytes = 8, 8

	sampleChunks = 8
)

// DiskEstimate says roughly how large the graph will be, and the most scratch that Build will
// hold. The two peak at different times. It samples the largest part. Both are 0 if that cannot be done, as for standard input.
func DiskEstimate(source edgeio.Source) (store, scratch int64) {
	parts := source.Parts()
	if len(parts) == 0 || slices.ContainsFunc(parts, func(part edgeio.Part) bool { return part.Once }) {
		return 0, 0
	}
	var size int64
	for _, part := range parts {
		size += part.Size
	}
	largest := slices.MaxFunc(parts, func(a, b edgeio.Part) int { return cmp.Compare(a.Size, b.Size) })
	rows, text, bytes := sample(source, slices.Index(parts, largest))
	// Few of the ids that are read are distinct; scratch holds them once for each segment.
	store, scratch = storeBytes*rows+text/8, scratchBytes*rows+text/2
	if source.Shape().Weighted {
		store += storeWeightBytes * rows
		scratch += scratchWeightBytes * rows
	}
	if source.Shape().Undirected { // both ends of an edge are dealt at once
		scratch += scratch / 2
	}
	scale := float64(size) / float64(max(bytes, 1))
	return int64(scale * float64(store)), int64(scale * float64(scratch))
}

// sample counts the rows and the bytes of text ids in the first stored bytes of a part.
// It ends at any error, which Build will report.
func sample(source edgeio.Source, part int) (rows, text, bytes int64) {
	reader, err := source.Open(part, edgeio.Place{})
	if err != nil {
		return 0, 0, 0
	}
	defer reader.Close()
	var chunk edgeio.Chunk
	var batch edgeio.Batch
	for i := 0; i < sampleChunks && reader.Next(&chunk) == nil && chunk.Parse(&batch) == nil; i++ {
		rows += int64(len(batch.Numbers) + batch.Text.Len() - batch.Edges)
		text += int64(len(batch.Text.Bytes))
		bytes += chunk.Bytes
	}
	return rows, text, bytes
}
