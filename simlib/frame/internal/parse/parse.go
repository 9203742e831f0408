// Package parse turns the bytes of a timing file into typed columns. Every
// format is first read into a table of text, and one pass then gives each
// column its type and unit.
package parse

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-gota/gota/series"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file. The size counts after unpacking.
const (
	MaxBytes   = 512 << 20
	MaxColumns = 4096
	MaxCells   = 100_000_000
)

// ErrTooLarge refuses a file of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("holds more than the limit of %d MiB: split it or filter it first", MaxBytes>>20)

var errNoTable = errors.New("holds no table")

// Options settle what a file leaves open. The zero value detects everything.
type Options struct {
	Delimiter rune
	Decimal   rune
	Comments  *bool // whether lines that start with # are comments
	Header    int   // line
	Columns   []string
	Sheet     string
	Table     int // from 1
	Text      []string
	Missing   []string
	Encoding  string
}

// A reader holds the state of reading one file.
type reader struct {
	Options
	notes []string
}

func (r *reader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// Read returns the columns of a file, and notes on what it left out or
// converted. The name gives the extension, and size is a hint that may be 0.
func Read(src io.Reader, name string, size int, o Options) ([]series.Series, []string, error) {
	raw, err := unpack(src, size)
	if err != nil {
		return nil, nil, err
	}
	r := &reader{Options: o}
	t, err := r.table(raw, strings.TrimSuffix(strings.ToLower(name), ".gz"))
	if err != nil {
		return nil, nil, err
	}
	columns, err := r.typed(t)
	return columns, r.notes, err
}

func unpack(src io.Reader, size int) ([]byte, error) {
	buffered := bufio.NewReader(src)
	src = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
		src = z
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(src, MaxBytes+1)); err != nil {
		return nil, fmt.Errorf("cannot be read to its end: %w", err)
	}
	if buf.Len() > MaxBytes {
		return nil, ErrTooLarge
	}
	return buf.Bytes(), nil
}

// table recognises the format by its content.
func (r *reader) table(raw []byte, name string) (*table, error) {
	switch {
	case bytes.HasPrefix(raw, []byte("PK\x03\x04")):
		return r.workbook(raw)
	case bytes.HasPrefix(raw, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("is an old or encrypted Excel workbook: save it as .xlsx without a password, or as CSV")
	case r.Sheet != "":
		return nil, errors.New("is not an xlsx workbook, so frame.Sheet does not apply")
	}
	text, err := r.decode(raw)
	if err != nil {
		return nil, err
	}
	if r.Delimiter == 0 && r.Header == 0 && r.Columns == nil {
		if read := r.tool(text, name); read != nil {
			return read(text)
		}
	}
	return r.delimited(text)
}

func (r *reader) decode(raw []byte) (string, error) {
	enc := encoding.Nop
	if r.Encoding != "" {
		var err error
		if enc, err = htmlindex.Get(r.Encoding); err != nil {
			return "", fmt.Errorf(`unknown encoding %q: use a name such as "windows-1252"`, r.Encoding)
		}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), raw)
	if err != nil {
		return "", err
	}
	text := string(decoded)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(s string) bool {
			return !utf8.ValidString(s) || strings.Contains(s, "\x00")
		})
		return "", fmt.Errorf(`line %d is not UTF-8 text: save the file as UTF-8, or name its encoding, as in frame.Encoding("windows-1252")`, line)
	}
	return text, nil
}

// Count writes a number of things, as in "1 row" and "2 rows".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// quote shows a cell in a message.
func quote(s string) string {
	if utf8.RuneCountInString(s) > 60 {
		return fmt.Sprintf("%.60q…", s)
	}
	return fmt.Sprintf("%q", s)
}
