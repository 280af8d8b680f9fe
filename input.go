package ooc

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/input/listing"
)

// longIngestBytes is the size of input from which the need for disk is worth a sample.
const longIngestBytes = 128 * budget.MiB

// openedFiles are files whose layout is settled.
type openedFiles struct {
	*input.Input
	files Files
	// edges and vertices are the files, and survey is from before they were opened.
	edges, vertices []string
	survey          *fingerprint.Survey
	print           fingerprint.Print
	// skipped counts the files that were left out for their names.
	skipped int
}

func openInput(ctx context.Context, files Files) (*openedFiles, error) {
	if len(files.Paths) == 0 {
		return nil, fault.Invalid("there is no input")
	}
	return openFiles(ctx, files)
}

// openFiles also takes a list of vertices with no edges.
func openFiles(ctx context.Context, files Files) (*openedFiles, error) {
	if files.Stdin == nil && slices.Contains(slices.Concat(files.Paths, files.Vertices), "-") {
		return nil, fault.Invalid(`the input "-" needs Files.Stdin`)
	}
	in := &openedFiles{files: files}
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
		if err == nil {
			in.NoteSkipped(in.skipped)
		}
		return in, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (in *openedFiles) look() (err error) {
	if in.edges, err = in.expand(in.files.Paths); err != nil {
		return err
	}
	if in.vertices, err = in.expand(in.files.Vertices); err != nil {
		return err
	}
	in.survey, err = fingerprint.Look(slices.Concat(in.edges, in.vertices))
	return err
}

// expand lists an input's files. It refuses a store that is named as an input, and leaves out one
// that a directory or a pattern takes in, as a store may be kept beside its own input.
func (in *openedFiles) expand(inputs []string) ([]string, error) {
	found, err := listing.List(inputs)
	if err != nil {
		return nil, err
	}
	in.skipped += found.Skipped
	paths := found.Paths
	var stores []string
	for _, path := range paths {
		if filepath.Base(path) == catalog.WriteLockName {
			stores = append(stores, filepath.Dir(path))
		}
	}
	for _, store := range stores {
		within := func(path string) bool {
			relative, err := filepath.Rel(store, path)
			return err == nil && filepath.IsLocal(relative)
		}
		paths = slices.DeleteFunc(paths, within)
		if slices.ContainsFunc(inputs, within) || len(paths) == 0 {
			return nil, fault.Invalid("%s is a store, and a store is not an input: %s adds edges to one", store, fault.Option("Update", "ooc update"))
		}
	}
	return paths, nil
}

// identify sets the print. It covers the description too, since a file's name can decide its format.
func (in *openedFiles) identify(ctx context.Context, known []fingerprint.Print, work catalog.Work) error {
	options := in.files.Options
	options.Vertices = nil
	description := in.Description()
	description.Notes = input.Notes{}
	settings, err := json.Marshal(struct {
		Options     input.Options
		Description input.Description
		EdgeFiles   int
	}{options, description, len(in.edges)})
	if err != nil {
		return err
	}
	in.print, err = in.survey.Print(ctx, settings, known, work.Threads, func(done int64) {
		work.Report(Progress{Phase: "fingerprinting", Done: done, Total: in.survey.Bytes, Unit: "bytes"})
	})
	return err
}

func (in *openedFiles) origin(options IngestOptions) catalog.Origin {
	from := originOf(in.Input, in.Description(), in.survey.Bytes >= longIngestBytes, options)
	kept := in.files.Options
	kept.Vertices = nil
	from.Print, from.Options, from.Piped = in.print, &kept, in.print.IsStream()
	from.Confirm = func(ctx context.Context) (fingerprint.Print, error) { return in.confirm(ctx, options.work()) }
	return from
}

// confirm fails if the files have changed since their print was taken, and else returns a newer one.
func (in *openedFiles) confirm(ctx context.Context, work catalog.Work) (fingerprint.Print, error) {
	before := in.print
	if before.IsStream() {
		return before, nil
	}
	err := in.look()
	if err == nil {
		err = in.identify(ctx, []fingerprint.Print{before}, work)
	}
	if err != nil {
		return before, fmt.Errorf("checking that the input has not changed: %w", err)
	}
	if !in.print.Equal(before) {
		names := catalog.Listed(slices.Concat(in.files.Paths, in.files.Vertices))
		return before, fault.Invalid("%s changed while it was being read: try again once it is complete", names)
	}
	return in.print, nil
}
