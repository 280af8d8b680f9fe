package stream

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/ooc/ooc/internal/fault"
)

const text = "1 2\n2 3\n"

// bzipped is text from bzip2, which Go cannot write.
const bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x3b\x17\xf9\xf0\x00\x00\x02\x58\x00\x00\x10\x40\x00\x38" +
	"\x00\x20\x00\x22\x1e\x8d\x06\x68\x15\x2a\x18\x5d\xc9\x14\xe1\x42\x40\xec\x5f\xe7\xc0"

func written(content string, wrap func(io.Writer) io.WriteCloser) string {
	var packed bytes.Buffer
	w := wrap(&packed)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return packed.String()
}

func gzipped(content string, extra ...byte) string {
	return written(content, func(out io.Writer) io.WriteCloser {
		w := gzip.NewWriter(out)
		w.Extra = extra
		return w
	})
}

func xzipped(content string) string {
	return written(content, func(out io.Writer) io.WriteCloser {
		w, _ := xz.WriterConfig{DictCap: 1 << 16}.NewWriter(out)
		return w
	})
}

// archives returns a tar and a zip file of members, each of which holds its own name.
func archives(names ...string) []string {
	var tarred, zipped bytes.Buffer
	t, z := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for _, name := range names {
		_ = t.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
		member, _ := z.Create(name)
		_, _ = io.WriteString(io.MultiWriter(t, member), name)
	}
	_, _ = t.Close(), z.Close()
	return []string{gzipped(tarred.String()), zipped.String()}
}

func read(t *testing.T, dir, content string, want Want) (string, error) {
	path := filepath.Join(dir, "g")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := Open(path, nil, want)
	if err != nil {
		return "", err
	}
	defer s.Close()
	got, err := s.Fill(nil, 1<<16, 0)
	return string(got), err
}

func TestAFileIsWholeOrRefused(t *testing.T) {
	const skippable = "\x50\x2a\x4d\x18\x04\x00\x00\x00\x00\x00\x00\x00"
	dir, both := t.TempDir(), archives(text)
	for name, content := range map[string]string{
		"gzip": gzipped(text), "bzip2": bzipped, "xz": xzipped(text), "tar": both[0], "zip": both[1],
		"bgzip": gzipped(text, 'B', 'C', 2, 0, 0, 0) + bgzipEnd, "pzstd": skippable + string(zstd.EncodeTo(nil, []byte(text))),
	} {
		if got, err := read(t, dir, content, Edges); got != text || err != nil {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
		for size := 10; size < len(content); size++ { // a shorter start is not told from text
			if got, err := read(t, dir, content[:size], Edges); !errors.Is(err, fault.ErrInvalid) {
				t.Errorf("%d of the %d bytes of %s gave %q, %v", size, len(content), name, got, err)
			}
		}
	}
}

func TestTheMemberIsToldByItsName(t *testing.T) {
	for _, c := range []struct {
		members, want string
		of            Want
	}{
		{"g/README.g g/meta.g g/ent.g.name g/out.g", "g/out.g", Edges},
		{"g/g_coord.mtx g/g_pubyear.txt g/g.mtx g/g_b.mtx", "g/g.mtx", Edges},
		{"__MACOSX/._a git_target.csv git_edges.csv git_features.json citing.txt", "git_edges.csv", Edges},
		{"g.e g.v g.properties", "g.v", Vertices},
		{"a.txt b.txt", "has both", Edges},
		{"g/g_2.txt g/g.txt", "has both", Edges},
		{"README.md", "no file", Edges},
	} {
		for _, archive := range archives(strings.Fields(c.members)...) {
			got, err := read(t, t.TempDir(), archive, c.of)
			if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gave %q, %v", c.members, got, err)
			}
		}
	}
}
