package extract

import (
	"errors"
	"fmt"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

// Causes that callers may tell apart with errors.Is. ErrLimit stands for any limit of package filelimit.
var (
	ErrLimit       = filelimit.ErrLimit
	ErrEncrypted   = filelimit.ErrEncrypted
	ErrDamaged     = filelimit.ErrDamaged
	ErrUnsupported = errors.New("the format is not supported")
	ErrNoText      = errors.New("the file has no text layer: if it is a scan or a picture, run OCR on it first")
)

var errPanic = fmt.Errorf("its reader failed: %w", ErrDamaged)
