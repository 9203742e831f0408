package datasets

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"gpusim/simlib/display"
)

// How long a server may stay silent. A firewall that drops packets gives no
// other sign, and a notebook should not wait long to learn that it is offline.
var patience = 5 * time.Second

func cacheFolder() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder to keep datasets in: %w", err)
	}
	return filepath.Join(dir, "gpusim", "datasets"), nil
}

// fetch returns the path of a checked copy of the file.
func (e entry) fetch(ctx context.Context) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if path, err := e.local(); path != "" || err != nil {
		return path, err
	}
	content, err := e.download(ctx)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		folder := "a folder, and name that folder in the environment variable GPUSIM_DATA"
		if dir := os.Getenv("GPUSIM_DATA"); dir != "" {
			folder = dir + ", the folder that GPUSIM_DATA names"
		}
		return "", fmt.Errorf("dataset %s is %w: download %s and save it as %s in %s (%w)", e.name, ErrUnavailable, e.url, e.file, folder, err)
	}
	return store(e.file, content)
}

// local returns the path of a sound copy on this machine, or "". A wrong file
// of the user's is an error, and a wrong one in the cache is fetched again.
func (e entry) local() (string, error) {
	if dir := os.Getenv("GPUSIM_DATA"); dir != "" {
		path := filepath.Join(dir, e.file)
		if err := e.checkFile(path); err == nil {
			return path, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s is not dataset %s: %w; replace it with %s", path, e.name, err, e.url)
		}
	}
	if dir, err := cacheFolder(); err == nil && e.checkFile(filepath.Join(dir, e.file)) == nil {
		return filepath.Join(dir, e.file), nil
	}
	return "", nil
}

func (e entry) checkFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return e.check(f)
}

func (e entry) check(r io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(r, e.bytes+1)); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != e.sha256 {
		return fmt.Errorf("its SHA-256 is not %s", e.sha256)
	}
	return nil
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (e entry) download(ctx context.Context) ([]byte, error) {
	ctx, bar := display.Progress(ctx, "downloading "+e.name+", bytes", int(e.bytes))
	defer bar.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := fmt.Errorf("no answer for %v", patience)
	watchdog := time.AfterFunc(patience, func() { cancel(silence) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.Unwrap(err), err) // the message has the URL already
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	var content bytes.Buffer
	err = e.check(io.TeeReader(response.Body, writerFunc(func(p []byte) (int, error) {
		watchdog.Reset(patience)
		bar.Add(len(p))
		return content.Write(p)
	})))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("the download is not the file: %w", err))
	}
	return content.Bytes(), nil
}

// store puts a file in the cache whole, so that no reader sees a part of it.
func store(file string, content []byte) (string, error) {
	dir, err := cacheFolder()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(dir, "."+file)
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, file)
	return path, os.Rename(temp.Name(), path)
}
