package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-rag/ambit/ingest/extract"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// site lists the pages that a sitemap or a list names, as HOST/PATH. It follows no links.
type site struct {
	*ambitv1.WebSource
	skip    exclusions
	sitemap *url.URL
	urls    []*url.URL
	// own are the hosts of the sitemap and the urls. hosts has the others too.
	own, hosts map[string]bool
	client     *http.Client
}

func openSite(config *ambitv1.WebSource, skip exclusions) (_ Source, err error) {
	s := &site{WebSource: config, skip: skip, own: map[string]bool{}, hosts: map[string]bool{}}
	if config.GetSitemap() == "" && len(config.GetUrls()) == 0 {
		return nil, errors.New("give a sitemap or urls")
	}
	if config.Sitemap != "" {
		if s.sitemap, err = parseURL("sitemap", config.Sitemap); err != nil {
			return nil, err
		}
		s.own[s.sitemap.Host], s.hosts[s.sitemap.Host] = true, true
	}
	for _, text := range config.Urls {
		page, err := parseURL("each of urls", text)
		if err != nil {
			return nil, err
		}
		s.urls, s.own[page.Host], s.hosts[page.Host] = append(s.urls, page), true, true
	}
	for _, host := range config.Hosts {
		if strings.ContainsAny(host, "/@*") {
			return nil, errors.New("each of hosts is a name such as docs.example.com, with its port if it has one")
		}
		s.hosts[strings.ToLower(host)] = true
	}
	s.client = confined(s.hosts)
	return s, CheckSecret("authorization", config.Authorization)
}

func (*site) Close() error { return nil }

// errGone means that a page has been removed, or closed to us.
var errGone = errors.New("the page is gone or closed")

// call returns a response that succeeded, whose body the caller closes.
func (s *site) call(ctx context.Context, method string, page *url.URL) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, page.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "Ambit")
	if secret, err := Secret(s.Authorization); err != nil {
		return nil, err
	} else if secret != "" && s.own[page.Host] && (page.Scheme == "https" || s.sitemap == nil || s.sitemap.Scheme == "http") {
		request.Header.Set("Authorization", secret)
	}
	response, err := s.client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	_ = response.Body.Close()
	err = fmt.Errorf("%s answers %d %s", page, response.StatusCode, http.StatusText(response.StatusCode))
	if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}, response.StatusCode) {
		err = fmt.Errorf("%w: %w", errGone, err)
	}
	return nil, err
}

func (s *site) opener(page *url.URL) func(context.Context) (io.ReadCloser, error) {
	return func(ctx context.Context) (io.ReadCloser, error) {
		response, err := s.call(ctx, http.MethodGet, page)
		if err != nil {
			return nil, err
		}
		return response.Body, nil
	}
}

func (s *site) List(ctx context.Context) ([]Item, error) {
	pages := slices.Clone(s.urls)
	if s.sitemap != nil {
		if err := s.readSitemap(ctx, s.sitemap, map[string]bool{}, &pages); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	pages = slices.DeleteFunc(pages, func(page *url.URL) bool {
		name := pagePath(page)
		repeated := seen[name]
		seen[name] = true
		return repeated || s.skip.file(name)
	})
	items, failures := make([]Item, len(pages)), make([]error, len(pages))
	var group errgroup.Group
	group.SetLimit(4)
	for i, page := range pages {
		group.Go(func() error {
			items[i], failures[i] = s.item(ctx, page)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(pages) > 0 && !slices.ContainsFunc(failures, func(err error) bool { return err == nil || errors.Is(err, errGone) }) {
		return nil, failures[0]
	}
	return slices.DeleteFunc(items, func(item Item) bool { return item.Path == "" }), nil
}

// item asks for a page's headers. Its Path is empty if it is gone, and it can still be read if only the asking failed.
func (s *site) item(ctx context.Context, page *url.URL) (Item, error) {
	item := Item{Path: pagePath(page), Fields: &ambitv1.Upsert{Url: page.String()}}
	response, err := s.call(ctx, http.MethodHead, page)
	if err != nil && !errors.Is(err, errLeaves) {
		response, err = s.call(ctx, http.MethodGet, page) // some servers refuse HEAD alone
	}
	open := s.opener(page)
	switch {
	case errors.Is(err, errGone):
		return Item{}, err
	case errors.Is(err, errLeaves): // most often to a login page
		item.Problem = errors.Unwrap(err)
		return item.sized(0, open), nil
	case err != nil:
		return item.sized(0, open), err
	}
	_ = response.Body.Close()
	item.Stamp = response.Header.Get("ETag")
	if item.ModifiedAt, err = http.ParseTime(response.Header.Get("Last-Modified")); err == nil {
		// It counts in whole seconds, so a page that has just changed could do so again unseen.
		if item.ChangedAt = item.ModifiedAt; time.Since(item.ModifiedAt) > 2*time.Second {
			item.Stamp += fmt.Sprint(item.ModifiedAt.Unix(), response.ContentLength)
		}
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if path.Ext(item.Path) == ".html" && kind != "" && !strings.HasPrefix(kind, "text/") && !strings.Contains(kind, "html") {
		item.Problem = fmt.Errorf("it is %s, but its URL has no extension that says so", kind)
	}
	return item.sized(response.ContentLength, open), nil
}

// pagePath depends on the URL alone, so that a page keeps its path while its server fails.
func pagePath(page *url.URL) string {
	name := path.Clean("/" + page.Path)
	if _, last := path.Split(page.Path); last == "" || last == "." || last == ".." {
		name = path.Join(name, "index.html")
	}
	extension := ".html"
	if extract.Supported(name) {
		extension = path.Ext(name)
	}
	if name = strings.TrimSuffix(name, extension); page.RawQuery != "" {
		name += "?" + strings.ReplaceAll(page.RawQuery, "/", "%2F")
	}
	return page.Host + name + extension
}
