// Package display turns values into the rich output that Jupyter shows: tables,
// plots, HTML and progress bars, each with a plain-text form.
//
// It offers every name of gophernotes' package of the same name, so notebooks
// and libraries written for that kernel keep working. Outside a notebook, [Show]
// prints the plain text and progress bars are silent.
package display

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"strings"
)

// The MIME types that Jupyter front ends understand.
const (
	MIMETypeHTML       = "text/html"
	MIMETypeJavaScript = "application/javascript"
	MIMETypeJPEG       = "image/jpeg"
	MIMETypeJSON       = "application/json"
	MIMETypeLatex      = "text/latex"
	MIMETypeMarkdown   = "text/markdown"
	MIMETypePNG        = "image/png"
	MIMETypePDF        = "application/pdf"
	MIMETypeSVG        = "image/svg+xml"
	MIMETypeText       = "text/plain"
)

// MIMEMap maps a MIME type to one form of a value.
type MIMEMap = map[string]any

// Data is one output of a cell, in all its forms. It is an alias, so a library
// can produce it without importing this package.
type Data = struct {
	Data      MIMEMap
	Metadata  MIMEMap
	Transient MIMEMap
}

// MIME makes an output from its forms and their metadata.
func MIME(data, metadata MIMEMap) Data { return Data{Data: data, Metadata: metadata} }

// MakeData makes an output of one MIME type, and derives its plain text.
func MakeData(mimeType string, data any) Data {
	if b, ok := data.([]byte); ok && !isText(mimeType) {
		return MakeData3(mimeType, fmt.Sprintf("[%s, %d bytes]", mimeType, len(b)), b)
	} else if ok {
		data = string(b)
	}
	return MakeData3(mimeType, plain(data), data)
}

// isText reports whether Jupyter carries the type as text and not as base64.
func isText(mimeType string) bool {
	return strings.HasPrefix(mimeType, "text/") || mimeType == MIMETypeSVG || mimeType == MIMETypeJavaScript
}

// MakeData3 makes an output of one MIME type with the given plain text.
func MakeData3(mimeType, plaintext string, data any) Data {
	forms := MIMEMap{MIMETypeText: plaintext}
	forms[mimeType] = data
	return Data{Data: forms}
}

// Text shows s as it is, in a fixed-width font.
func Text(s string) Data { return MakeData3(MIMETypeText, s, s) }

// HTML shows markup. Escape any text in it that you did not write.
func HTML(html string) Data { return MakeData(MIMETypeHTML, html) }

// JavaScript runs a script in the front end.
func JavaScript(script string) Data { return MakeData(MIMETypeJavaScript, script) }

// JPEG shows an encoded JPEG image.
func JPEG(data []byte) Data { return MakeData(MIMETypeJPEG, data) }

// JSON shows a tree that the reader can fold.
func JSON(tree map[string]any) Data { return MakeData(MIMETypeJSON, tree) }

// Latex shows an inline formula.
func Latex(formula string) Data { return latex(formula, "$") }

// Math shows a formula on a line of its own.
func Math(formula string) Data { return latex(formula, "$$") }

func latex(formula, fence string) Data {
	return MakeData3(MIMETypeLatex, formula, fence+strings.Trim(formula, "$")+fence)
}

// Markdown shows formatted text.
func Markdown(text string) Data { return MakeData(MIMETypeMarkdown, text) }

// PDF shows an encoded PDF document.
func PDF(data []byte) Data { return MakeData(MIMETypePDF, data) }

// PNG shows an encoded PNG image.
func PNG(data []byte) Data { return MakeData(MIMETypePNG, data) }

// SVG shows a vector image.
func SVG(svg string) Data { return MakeData(MIMETypeSVG, svg) }

// Image shows img as a PNG.
func Image(img image.Image) Data {
	var buf bytes.Buffer
	if err := png.Encode(&buf, img); err != nil {
		return failure("image", err)
	}
	d := PNG(buf.Bytes())
	d.Metadata = pixels(img.Bounds().Dx(), img.Bounds().Dy())
	return d
}

func pixels(width, height int) MIMEMap {
	return MIMEMap{MIMETypePNG: MIMEMap{"width": width, "height": height}}
}

// File shows a file's content. An empty mimeType is detected from the content.
func File(mimeType, path string) Data {
	b, err := os.ReadFile(path)
	if err != nil {
		return failure("file", err)
	}
	return Any(mimeType, b)
}

// Auto is [Any] with the MIME type detected.
func Auto(data any) Data { return Any("", data) }

// Any shows a string, a []byte, an io.Reader or an io.WriterTo as mimeType, which
// is detected from the content when empty. Other values show themselves.
func Any(mimeType string, data any) Data {
	if d, ok := rich(data); ok {
		return d
	}
	var buf bytes.Buffer
	var err error
	switch src := data.(type) {
	case string:
		if mimeType == "" {
			return Text(src)
		}
		buf.WriteString(src)
	case []byte:
		buf.Write(src)
	case io.Reader:
		_, err = buf.ReadFrom(src)
	case io.WriterTo:
		_, err = src.WriteTo(&buf)
	default:
		return Text(plain(data))
	}
	if err != nil {
		return failure("content", err)
	}
	if mimeType == "" {
		mimeType, _, _ = strings.Cut(http.DetectContentType(buf.Bytes()), ";")
	}
	return MakeData(mimeType, buf.Bytes())
}

// failure stands in for an output that could not be made.
func failure(what string, err error) Data {
	return Warnings(fmt.Sprintf("cannot show the %s: %v", what, err))
}
