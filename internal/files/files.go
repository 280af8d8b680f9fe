// Package files opens the files of an ingest or an update, and identifies them by their contents.
// It may import input, catalog, update and what lies below them.
package files

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/input/listing"
)

// Files is ooc.Files.
type Files struct {
	Paths []string
	Stdin io.Reader
	input.Options
}

// Opened is files whose layout is settled.
type Opened struct {
	*input.Input
	files Files
	// edges and vertices are the files, and survey is from before they were opened.
	edges, vertices []string
	survey          *fingerprint.Survey
	// Print is set by Identify.
	Print fingerprint.Print
	// skipped counts the files that were left out for their names.
	skipped int
}

// Open looks at the start of each file.
func Open(ctx context.Context, files Files) (*Opened, error) {
	if len(files.Paths) == 0 {
		return nil, fault.Invalid("there is no input")
	}
	return openFiles(ctx, files, nil)
}

// openFiles also takes a list of vertices with no edges. earlier is that of input.OpenAfter.
func openFiles(ctx context.Context, files Files, earlier *input.Description) (*Opened, error) {
	if files.Stdin == nil && slices.Contains(slices.Concat(files.Paths, files.Vertices), "-") {
		return nil, fault.Invalid(`the input "-" needs Files.Stdin`)
	}
	in := &Opened{files: files}
	if err := in.look(); err != nil {
		return nil, err
	}
	// Opening reads the start of each file, and a silent pipe must not outlast ctx.
	opened := make(chan error)
	go func() {
		var err error
		files.Vertices = in.vertices
		in.Input, err = input.OpenAfter(earlier, in.edges, files.Options, files.Stdin)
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

func (in *Opened) look() (err error) {
	if in.edges, err = in.expand(in.files.Paths); err != nil {
		return err
	}
	if in.vertices, err = in.expand(in.files.Vertices); err != nil {
		return err
	}
	in.survey, err = fingerprint.Look(slices.Concat(in.edges, in.vertices))
	return err
}

// expand lists an input's files. It refuses a store that is named as an input, or matched by one. It
// leaves out a store that lies in a directory among other files, as one may be kept beside its own input.
func (in *Opened) expand(inputs []string) ([]string, error) {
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
		paths = slices.DeleteFunc(paths, func(path string) bool { return isWithin(path, store) })
	}
	for _, store := range stores {
		namesStore := func(input string) bool {
			matches, _ := filepath.Match(filepath.Clean(input), store)
			holdsNothingElse := isWithin(store, input) && !slices.ContainsFunc(paths, func(path string) bool { return isWithin(path, input) })
			return isWithin(input, store) || holdsNothingElse || matches && !HasKeptName(store)
		}
		if len(paths) == 0 || slices.ContainsFunc(inputs, namesStore) {
			return nil, fault.Invalid("%s is a store, and a store is not an input: %s adds edges to one", store, fault.Option("Update", "ooc update"))
		}
	}
	return paths, nil
}

var keptName = regexp.MustCompile(`-[0-9a-z]{12}\.ooc$`)

// HasKeptName reports whether a path is named as ooc.IngestUnder names its stores, which a pattern may match by chance.
func HasKeptName(path string) bool { return keptName.MatchString(path) }

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Identify sets the print. It covers the description too, since a file's name can decide its format.
func (in *Opened) Identify(ctx context.Context, known []fingerprint.Print, work catalog.Work) error {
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
	in.Print, err = in.survey.Print(ctx, settings, known, work.Threads, func(done int64) {
		work.Report(ingest.Progress{Phase: "fingerprinting", Done: done, Total: in.survey.Bytes, Unit: "bytes"})
	})
	return err
}

// IsLong reports whether the files are so large that their need for disk is worth a sample.
func (in *Opened) IsLong() bool { return in.survey.Bytes >= 128*budget.MiB }

// Describe adds to an origin what identifies the files.
func (in *Opened) Describe(from *catalog.Origin, work catalog.Work) {
	kept := in.files.Options
	kept.Vertices = nil
	from.Print, from.Options, from.Piped = in.Print, &kept, in.Print.IsStream()
	from.IsRevised = in.IsRevised
	from.Confirm = func(ctx context.Context) (fingerprint.Print, error) { return in.Confirm(ctx, work) }
}

// Confirm fails if the files have changed since their print was taken, and else returns a newer one.
func (in *Opened) Confirm(ctx context.Context, work catalog.Work) (fingerprint.Print, error) {
	before := in.Print
	if before.IsStream() {
		return before, nil
	}
	err := in.look()
	if err == nil {
		err = in.Identify(ctx, []fingerprint.Print{before}, work)
	}
	if err != nil {
		return before, fmt.Errorf("checking that the input has not changed: %w", err)
	}
	if !in.Print.Equal(before) {
		names := catalog.Listed(slices.Concat(in.files.Paths, in.files.Vertices))
		return before, fault.Invalid("%s changed while it was being read: try again once it is complete", names)
	}
	return in.Print, nil
}
