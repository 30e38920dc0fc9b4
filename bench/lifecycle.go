package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-rag/ambit/internal/client"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// lifecycle prints what is not a quiet search: updates, searches under change, memory and a restart.
func (a *ambit) lifecycle(ctx context.Context, c cell) error {
	quiet, err := a.searchFor(ctx, c, 5*time.Second)
	if err != nil {
		return err
	}
	changing, stop := context.WithCancel(ctx)
	var changes errgroup.Group
	changes.Go(func() error { return a.keepChanging(changing, c) })
	busy, err := a.searchFor(ctx, c, 10*time.Second)
	if stop(); cmp.Or(err, changes.Wait()) != nil {
		return cmp.Or(err, changes.Wait())
	}
	updates, err := a.timeUpdates(ctx, c)
	if err != nil {
		return err
	}
	resident := a.Resident() >> 20
	if err := a.Stop(); err != nil {
		return err
	}
	start := time.Now()
	if err := a.Start(ctx); err != nil {
		return err
	}
	_, err = a.search(ctx, c.query("", "", 0))
	fmt.Printf("Ambit, %d chunks: p99 %s ms quiet and %s ms under change, at %s visible; an update is found after %s ms (p50) "+
		"and %s ms (p99); %d MiB resident; first answer %.1f s after a restart\n", a.chunks(), ms(quiet), ms(busy), percent(c.visible),
		ms(percentile(updates, 50)), ms(percentile(updates, 99)), resident, time.Since(start).Seconds())
	return err
}

// searchFor returns the p99 of searching without pause.
func (a *ambit) searchFor(ctx context.Context, c cell, d time.Duration) (time.Duration, error) {
	var took []time.Duration
	for end := time.Now().Add(d); time.Now().Before(end); {
		start := time.Now()
		if _, err := a.search(ctx, c.query("", "", len(took))); err != nil {
			return 0, err
		}
		took = append(took, time.Since(start))
	}
	return percentile(took, 99), nil
}

// keepChanging replaces 1% of the documents a minute, and each second changes a user and a document's readers. Who
// finds what stays the same, so that the data can be used again.
func (a *ambit) keepChanging(ctx context.Context, c cell) (err error) {
	documents, rights := time.Tick(100*time.Minute/time.Duration(a.documents)), time.Tick(time.Second)
	for n := 0; err == nil; n++ {
		u, mark := a.upsert(n*7919%a.documents), fmt.Sprint(time.Now().UnixNano())
		select {
		case <-ctx.Done():
			return nil
		case <-documents:
			u.Chunks[0].Text += " " + mark
			err = a.push(context.WithoutCancel(ctx), &ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: u}})
		case <-rights:
			u.Access.DenyUsers = []string{mark}
			user := c.users[n%len(c.users)]
			_, err = a.PutUser(client.WithKey(context.WithoutCancel(ctx), adminKey), &ambitv1.PutUserRequest{
				Tenant: tenant, User: &ambitv1.User{Id: user.ID, Groups: append([]string{mark}, user.Groups...), Regions: user.Regions},
			})
			err = cmp.Or(err, a.push(context.WithoutCancel(ctx), &ambitv1.Event{
				Change: &ambitv1.Event_SetAccess{SetAccess: &ambitv1.SetAccess{Path: u.Path, Access: u.Access}},
			}))
		}
	}
	return err
}

// timeUpdates pushes a page again and again, and times each until a search has returned its new text.
func (a *ambit) timeUpdates(ctx context.Context, c cell) (took []time.Duration, err error) {
	u := &ambitv1.Upsert{Path: "/page.md", Version: "v1", Access: &ambitv1.Access{Public: true}}
	for n := range 200 {
		word := fmt.Sprintf("edition%c%cz", 'a'+n/26, 'a'+n%26)
		u.Text = word
		for _, chunk := range a.Chunks(n)[:4] {
			u.Text += "\n\n" + chunk.Text
		}
		start := time.Now()
		err := a.push(ctx, &ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: u}})
		found, failure := a.Search(client.WithKey(ctx, agentKey), &ambitv1.SearchRequest{
			Tenant: tenant, User: c.users[0].ID, Query: word, Mode: "keyword",
		})
		if err = cmp.Or(err, failure); err != nil {
			return nil, err
		}
		if len(found.Hits) == 0 || !strings.Contains(found.Hits[0].Text, word) {
			return nil, fmt.Errorf("update %d was not found", n)
		}
		took = append(took, time.Since(start))
	}
	return took, a.push(ctx, &ambitv1.Event{Change: &ambitv1.Event_Delete{Delete: &ambitv1.Delete{Path: u.Path}}})
}
