package office

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

// Survey looks ahead at parts that are about to be read. It fails if they will pass a limit on size, and counts how
// often each of the marks stands in their XML, unparsed. In parts that are quick to read, it counts nothing.
func (p *Package) Survey(parts []string, marks ...string) ([]int, error) {
	const quick = 16 << 20
	ahead, counts := *p, make([]int, len(marks))
	var files []*zip.File
	for _, part := range parts {
		if f := p.parts[strings.ToLower(part)]; f != nil {
			if err := ahead.admit(f); err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	}
	if ahead.unpacked-p.unpacked <= quick {
		return counts, nil
	}
	buffer := make([]byte, 64<<10)
	for _, f := range files {
		if err := p.count(f, buffer, marks, counts); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// count needs marks that are far shorter than the buffer, and cannot overlap themselves.
func (p *Package) count(f *zip.File, buffer []byte, marks []string, counts []int) error {
	r, err := f.Open()
	if err != nil {
		return filelimit.ErrDamaged
	}
	defer r.Close()
	const overlap = 64
	clear(buffer[:overlap])
	for p.ctx.Err() == nil {
		n, err := r.Read(buffer[overlap:])
		for i, mark := range marks {
			counts[i] += bytes.Count(buffer[overlap-len(mark)+1:overlap+n], []byte(mark))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return filelimit.ErrDamaged
		}
		copy(buffer, buffer[n:n+overlap])
	}
	return p.ctx.Err()
}
