package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

// pdfEngine compiles PDFium when the first PDF arrives. That takes seconds, so the result is kept in the user's
// cache. Each file gets an instance of its own, which sees no file system and has a fixed ceiling on memory.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	const pageSize = 64 << 10
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(filelimit.PDFMemory / pageSize).
		WithCloseOnContextDone(true)
	start := func(config wazero.RuntimeConfig) (pdfium.Pool, error) {
		return webassembly.Init(webassembly.Config{
			Context:  experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(newPDFMemory)),
			MaxTotal: cap(heavy), RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		})
	}
	if folder, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "ambit", "pdfium")); err == nil {
			if pool, err := start(config.WithCompilationCache(cache)); err == nil {
				return pool, nil
			}
		}
	}
	return start(config) // the cache is missing, read-only or damaged
})

// pdfMemory grows in a few large steps. The default grows in many, and their garbage triples the ceiling.
type pdfMemory struct {
	bytes   []byte
	ceiling uint64
}

func newPDFMemory(_, ceiling uint64) experimental.LinearMemory { return &pdfMemory{ceiling: ceiling} }

func (m *pdfMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		room := m.ceiling
		for room/4 >= max(size, 1) {
			room /= 4
		}
		m.bytes = append(make([]byte, 0, room), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (*pdfMemory) Free() {}

func readPDF(ctx context.Context, data []byte) (Document, error) {
	// A download that was cut short has no trailer, and PDFium would take long to give up looking for one.
	if !bytes.Contains(data[:min(len(data), 2048)], []byte("%PDF")) || !bytes.Contains(data, []byte("/Root")) {
		return Document{}, ErrDamaged
	}
	pool, err := pdfEngine()
	if err != nil {
		return Document{}, fmt.Errorf("start the PDF reader: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("start the PDF reader: %w", err)
	}
	ctx, pace := keepPace(ctx, len(data))
	defer pace.stop()
	stop := context.AfterFunc(ctx, func() { _ = instance.Kill() })
	defer func() {
		if stop() {
			_ = instance.Kill()
		}
	}()
	pages, err := pdfPages(instance, data, pace)
	if err != nil {
		return Document{}, cmp.Or(context.Cause(ctx), err)
	}
	var doc Document
	var blank []int
	for i, text := range reflowPages(pages) {
		if text == "" {
			blank = append(blank, i+1)
		}
		doc.Sections = append(doc.Sections, Section{"page " + strconv.Itoa(i+1), literal(text)})
	}
	if blank != nil {
		doc.Warnings = []string{fmt.Sprintf("%d of %d pages have no text layer, the first being page %d: if they are scans, run OCR on them",
			len(blank), len(pages), blank[0])}
	}
	return doc, nil
}

func pdfPages(instance pdfium.Pdfium, data []byte, pace *pace) ([]string, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return nil, ErrEncrypted
	} else if err != nil {
		return nil, ErrDamaged
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, ErrDamaged
	}
	if count.PageCount > filelimit.Pages {
		return nil, filelimit.Over("it has more than %d pages", filelimit.Pages)
	}
	form, err := instance.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return nil, ErrDamaged
	}
	pages, total := make([]string, count.PageCount), 0
	for i := range pages {
		if err := pace.turn(i, len(pages)); err != nil {
			return nil, err
		}
		page := requests.FPDF_LoadPage{Document: opened.Document, Index: i}
		if pages[i], err = pageText(instance, &page, form.FormType != enums.FPDF_FORMTYPE_NONE); errors.Is(err, pdferrors.ErrPage) {
			return nil, fmt.Errorf("page %d: %w", i+1, ErrDamaged)
		} else if err != nil { // PDFium aborts when it cannot allocate
			return nil, filelimit.Over("page %d is damaged or needs more than %d MiB of memory", i+1, filelimit.PDFMemory>>20)
		}
		if total += len(pages[i]); total > filelimit.TextBytes {
			return nil, filelimit.ErrTextBytes
		}
	}
	return pages, nil
}

// pageText can first print a form's fields onto the page, so that what was filled in is read with its labels.
func pageText(instance pdfium.Pdfium, which *requests.FPDF_LoadPage, flatten bool) (string, error) {
	opened, err := instance.FPDF_LoadPage(which)
	if err != nil {
		return "", err
	}
	defer func() { _, _ = instance.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: opened.Page}) }()
	page := requests.Page{ByReference: &opened.Page}
	if flatten {
		// A page that cannot be flattened still has its own text.
		_, _ = instance.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page, Usage: requests.FPDFPage_FlattenUsagePrint})
		return pageText(instance, which, false)
	}
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	count, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	text, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: max(0, count.Count)})
	if err != nil {
		return "", err
	}
	_, err = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return text.Text, err
}
