package ooc

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
)

// longIngestBytes is the size of input from which the need for disk is worth a sample.
const longIngestBytes = 128 * budget.MiB

// An origin is what a graph is built from.
type origin struct {
	source      edgeio.Source
	description input.Description
	print       fingerprint.Print
	long        bool
	// confirm fails if the source has changed since its print was taken, and else returns a newer one.
	confirm func(context.Context) (fingerprint.Print, error)
}

func (o origin) outlook(estimate bool) Outlook {
	shape := o.source.Shape()
	outlook := Outlook{Input: o.description, Directed: !shape.Undirected, Weighted: shape.Weighted}
	if estimate {
		outlook.StoreBytes, outlook.ScratchBytes = ingest.DiskEstimate(o.source)
	}
	return outlook
}

// openedFiles are files whose layout is settled.
type openedFiles struct {
	*input.Input
	files   Files
	options IngestOptions
	// edges and vertices are the files, and survey is from before they were opened.
	edges, vertices []string
	survey          *fingerprint.Survey
	print           fingerprint.Print
}

func openInput(ctx context.Context, files Files, options IngestOptions) (*openedFiles, error) {
	if len(files.Paths) == 0 {
		return nil, fault.Invalid("there is no input")
	}
	if files.Stdin == nil && slices.Contains(slices.Concat(files.Paths, files.Vertices), "-") {
		return nil, fault.Invalid(`the input "-" needs Files.Stdin`)
	}
	in := &openedFiles{files: files, options: options}
	if err := in.look(); err != nil {
		return nil, err
	}
	// Opening reads the start of each file, and a silent pipe must not outlast ctx.
	opened := make(chan error)
	go func() {
		var err error
		files.Vertices = in.vertices
		in.Input, err = input.Open(in.edges, files.Options, files.Stdin)
		select {
		case opened <- err:
		case <-ctx.Done():
			if err == nil {
				_ = in.Close()
			}
		}
	}()
	select {
	case err := <-opened:
		return in, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (in *openedFiles) look() (err error) {
	if in.edges, err = expand(in.files.Paths); err != nil {
		return err
	}
	if in.vertices, err = expand(in.files.Vertices); err != nil {
		return err
	}
	in.survey, err = fingerprint.Look(slices.Concat(in.edges, in.vertices))
	return err
}

// expand lists an input's files. It leaves stores out, as one may be kept beside its own input.
func expand(inputs []string) ([]string, error) {
	paths, err := input.Expand(inputs)
	for _, path := range slices.Clone(paths) {
		if filepath.Base(path) == ingestLockName {
			store := strings.TrimSuffix(path, ingestLockName)
			paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, store) })
		}
	}
	if err == nil && len(paths) == 0 && len(inputs) > 0 {
		return nil, fault.Invalid("%s has no files to read: a store is not an input", listed(inputs))
	}
	return paths, err
}

// identify sets the print. It covers the description too, since a file's name can decide its format.
func (in *openedFiles) identify(ctx context.Context, known []fingerprint.Print) error {
	options := in.files.Options
	options.Vertices = nil
	settings, err := json.Marshal(struct {
		Options     input.Options
		Description input.Description
		EdgeFiles   int
	}{options, in.Description(), len(in.edges)})
	if err != nil {
		return err
	}
	in.print, err = in.survey.Print(ctx, settings, known, in.options.Threads, func(done int64) {
		in.options.report(Progress{Phase: "fingerprinting", Done: done, Total: in.survey.Bytes, Unit: "bytes"})
	})
	return err
}

func (in *openedFiles) origin() origin {
	return origin{in.Input, in.Description(), in.print, in.survey.Bytes >= longIngestBytes, in.confirm}
}

func (in *openedFiles) confirm(ctx context.Context) (fingerprint.Print, error) {
	before := in.print
	if before.Digest == "" {
		return before, nil
	}
	err := in.look()
	if err == nil {
		err = in.identify(ctx, []fingerprint.Print{before})
	}
	if err == nil && !in.print.Equal(before) {
		err = fault.Invalid("%s changed while it was being read: try again once it is complete", listed(slices.Concat(in.files.Paths, in.files.Vertices)))
	} else if err != nil {
		err = fmt.Errorf("checking that the input has not changed: %w", err)
	}
	return in.print, err
}
