package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxSitemaps bounds those that indexes name.
const maxSitemaps = 1000

var errSitemaps = fmt.Errorf("it names more than %d sitemaps: split it into several sources", maxSitemaps)

// readSitemap adds the pages of a sitemap, or of all those in an index. Pages on other hosts are left out.
func (s *site) readSitemap(ctx context.Context, at *url.URL, seen map[string]bool, pages *[]*url.URL) error {
	if seen[at.String()] {
		return nil
	}
	if len(seen) > maxSitemaps {
		return errSitemaps
	}
	seen[at.String()] = true
	locations, isIndex, err := s.locations(ctx, at)
	switch {
	case err != nil:
		return fmt.Errorf("sitemap %s: %w", at, err)
	case isIndex && len(locations) > maxSitemaps:
		return errSitemaps
	case len(*pages)+len(locations) > maxItems:
		return errTooMany
	}
	before := len(*pages)
	for _, location := range locations {
		target, err := parseURL("each entry", location)
		if err == nil && !s.hosts[target.Host] {
			if !isIndex {
				continue
			}
			err = fmt.Errorf("%w: add %s to hosts", errLeaves, target.Host)
		}
		switch {
		case err != nil:
			return fmt.Errorf("sitemap %s: %w", at, err)
		case !isIndex:
			*pages = append(*pages, target)
		default:
			if err := s.readSitemap(ctx, target, seen, pages); err != nil {
				return err
			}
		}
	}
	if !isIndex && len(locations) > 0 && len(*pages) == before {
		return fmt.Errorf("sitemap %s: all of its pages, such as %.200s, are on other hosts: add those to hosts", at, locations[0])
	}
	return nil
}

func (s *site) locations(ctx context.Context, at *url.URL) (locations []string, isIndex bool, err error) {
	file := Item{open: s.opener(at)}
	data, err := file.Read(ctx)
	if err != nil {
		return nil, false, err
	}
	if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = readAll(unpacked); err != nil {
			return nil, false, err
		}
	}
	if data = bytes.TrimLeft(data, "\uFEFF \t\r\n"); bytes.HasPrefix(data, []byte("http")) { // one URL a line
		return strings.Fields(string(data)), false, nil
	}
	var parsed struct {
		XMLName  xml.Name
		Pages    []string `xml:"url>loc"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	switch err := decoder.Decode(&parsed); {
	case err != nil:
		return nil, false, fmt.Errorf("it is not a complete XML sitemap: %w", err)
	case parsed.XMLName.Local == "sitemapindex":
		return parsed.Sitemaps, true, nil
	case parsed.XMLName.Local == "urlset":
		return parsed.Pages, false, nil
	}
	return nil, false, fmt.Errorf("it is <%.40s>, not a sitemap", parsed.XMLName.Local)
}
