package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"

	"github.com/ooc/ooc/internal/fault"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// envelope guards a JSON record with the checksum of its compact form.
type envelope struct {
	Checksum uint32          `json:"crc32c"`
	Record   json.RawMessage `json:"record"`
}

// WriteRecord replaces a small JSON file, atomically and durably.
func WriteRecord[T any](f FS, path string, record T) error {
	compact, err := json.Marshal(record)
	if err != nil {
		return err
	}
	data, err := json.Marshal(envelope{crc32.Checksum(compact, castagnoli), compact})
	if err != nil {
		return err
	}
	return f.WriteFile(path, append(data, '\n'))
}

// ReadRecord reads what WriteRecord wrote. A missing file is fs.ErrNotExist, a changed one damage.
func ReadRecord[T any](f FS, path string) (record T, err error) {
	data, err := f.ReadFile(path)
	if err != nil {
		return record, err
	}
	var outer envelope
	var compact bytes.Buffer
	if err := cmp.Or(json.Unmarshal(data, &outer), json.Compact(&compact, outer.Record)); err != nil {
		return record, fault.Damaged(path, err)
	}
	if crc32.Checksum(compact.Bytes(), castagnoli) != outer.Checksum {
		return record, fault.Damaged(path, errChecksum)
	}
	if err := json.Unmarshal(outer.Record, &record); err != nil {
		return record, fault.Damaged(path, err)
	}
	return record, nil
}

var errChecksum = errors.New("wrong checksum")
