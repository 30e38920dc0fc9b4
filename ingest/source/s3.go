package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

type bucket struct {
	*ambitv1.BucketSource
	endpoint *url.URL
}

func openBucket(config *ambitv1.BucketSource) (Source, error) {
	endpoint, err := parseURL("endpoint", cmp.Or(config.GetEndpoint(), "https://s3.amazonaws.com"))
	if err == nil && strings.Trim(endpoint.Path, "/") != "" {
		err = errors.New("endpoint must have no path: give the bucket and the prefix in their own fields")
	}
	if (config.GetAccessKey() == "") != (config.GetSecretKey() == "") {
		err = errors.New("give both access_key and secret_key, or neither")
	}
	return &bucket{config, endpoint}, errors.Join(err, s3utils.CheckValidBucketName(config.GetBucket()),
		CheckSecret("access_key", config.GetAccessKey()), CheckSecret("secret_key", config.GetSecretKey()))
}

func (*bucket) Close() error { return nil }

func (b *bucket) List(ctx context.Context) (items []Item, err error) {
	id, badID := Secret(b.AccessKey)
	secret, badSecret := Secret(b.SecretKey)
	if err := cmp.Or(badID, badSecret); err != nil {
		return nil, err
	}
	// The keys are only ever the given ones, never the machine's own. The client follows no redirect.
	client, err := minio.New(b.endpoint.Host, &minio.Options{
		Creds: credentials.NewStaticV4(id, secret, ""), Secure: b.endpoint.Scheme == "https", Region: b.Region,
		Transport: transport, MaxRetries: 3,
	})
	if err != nil {
		return nil, err
	}
	prefix := folderPrefix(b.Prefix)
	for object := range client.ListObjectsIter(ctx, b.Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, fmt.Errorf("list bucket %s: %w", b.Bucket, redact(object.Err, id, secret))
		}
		name, inside := strings.CutPrefix(object.Key, prefix)
		if !inside || name == "" || strings.HasSuffix(name, "/") {
			continue
		}
		item, key := Item{Path: name, ModifiedAt: object.LastModified, ChangedAt: object.LastModified}, object.Key
		item.Stamp = fmt.Sprint(object.ETag, object.Size, object.LastModified.UnixNano())
		items = append(items, item.sized(object.Size, func(ctx context.Context) (io.ReadCloser, error) {
			return client.GetObject(ctx, b.Bucket, key, minio.GetObjectOptions{})
		}))
		if len(items) > maxItems {
			return nil, errTooMany
		}
	}
	return items, ctx.Err() // a listing that is cut off just ends
}
