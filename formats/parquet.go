package formats

import (
	"bytes"
	"errors"
)

const parquetMagic = "PAR1"

func isParquet(head []byte) bool { return bytes.HasPrefix(head, []byte(parquetMagic+"\x15")) }

func (p *part) sniffParquet(Options) error { return errors.ErrUnsupported }

func (p *part) openParquet(Place) (Reader, error) { return nil, errors.ErrUnsupported }
