// Package fingerprint tells whether a set of files is the same as it was.
//
// Contents decide. What the file system says of the files, their stamp, only saves reading them again.
// It may import only budget.
package fingerprint

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/budget"
)

const (
	// tick is the coarsest clock of any file system. A file changed less than a tick ago may change
	// again and keep its stamp.
	tick = 2 * time.Second
	// alwaysRead is the size up to which reading costs too little to rely on a stamp.
	alwaysRead = 64 * budget.MiB
)

// A Print identifies files and the settings that they are read with.
// The zero Print is that of a stream, and equals no other.
type Print struct {
	Digest string `json:"digest,omitempty"`
	// Stamp is empty if it could not vouch for the contents.
	Stamp string `json:"stamp,omitempty"`
}

// Equal reports whether two Prints are of the same contents and settings.
func (p Print) Equal(other Print) bool { return p.Digest != "" && p.Digest == other.Digest }

// IsStream reports whether p is the Print of a stream.
func (p Print) IsStream() bool { return p.Digest == "" }

// Join returns one Print for several, and for settings. It is a stream's if any of them is.
func Join(settings string, prints ...Print) Print {
	var digests []byte
	for _, print := range prints {
		if print.IsStream() {
			return Print{}
		}
		digests = fmt.Appendln(digests, print.Digest)
	}
	return Print{Digest: digest([]byte(settings), digests)}
}

// A Survey is what the file system said of some files at one moment.
type Survey struct {
	// Bytes is the size of all the files.
	Bytes int64

	paths           []string
	sizes           []int64
	stamps          []byte
	stream, settled bool
}

// Look surveys files without reading them. The path "-" is a stream.
func Look(paths []string) (*Survey, error) {
	s, began, stamps := &Survey{paths: paths, settled: true}, time.Now(), xxh3.New()
	for _, path := range paths {
		if path == "-" {
			return &Survey{stream: true}, nil
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return &Survey{stream: true}, nil
		}
		identity, changed, err := identify(path, info)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(stamps, identity, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
		s.sizes, s.Bytes = append(s.sizes, info.Size()), s.Bytes+info.Size()
		s.settled = s.settled && began.Sub(changed) > tick
	}
	s.stamps = stamps.Sum(nil)
	return s, nil
}

// Print reads the files, unless one of the known Prints has their stamp.
// progress is given the bytes read so far, one call at a time.
func (s *Survey) Print(ctx context.Context, settings []byte, known []Print, threads int, progress func(int64)) (Print, error) {
	if s.stream {
		return Print{}, nil
	}
	var stamp string
	if s.settled && s.Bytes > alwaysRead {
		stamp = digest(settings, s.stamps)
		for _, print := range known {
			if print.Stamp == stamp {
				return print, nil
			}
		}
	}
	contents, err := s.read(ctx, threads, progress)
	return Print{digest(settings, contents), stamp}, err
}

func digest(settings, sum []byte) string {
	hash := xxh3.Hash128(fmt.Appendf(nil, "%q %x", settings, sum)).Bytes()
	return hex.EncodeToString(hash[:])
}

// ShortLen is the length of what Short returns.
const ShortLen = 12

// Short returns a few characters to put in a name. For a stream they are new each time.
func (p Print) Short() string {
	if p.IsStream() {
		return strings.ToLower(rand.Text()[:ShortLen])
	}
	return p.Digest[:ShortLen]
}
