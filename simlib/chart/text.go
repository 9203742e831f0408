package chart

import (
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Liberation Sans comes with gonum/plot, has Greek and Cyrillic, and has the
// metrics of Arial and Helvetica, which journals ask for.
var (
	sans      = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plainText = text.Plain{Fonts: plot.DefaultTextHandler.Cache()}
)

func textStyle(size vg.Length, x draw.XAlignment, y draw.YAlignment) text.Style {
	return text.Style{Color: ink, Font: font.From(sans, size), XAlign: x, YAlign: y, Handler: typesetter{Plain: plainText}}
}

// A typesetter draws plain text. It sets Unicode's superscripts and subscripts, as
// in 10⁻⁶ and log₂, from ordinary characters, because the font lacks some of them.
type typesetter struct {
	text.Plain
	// axisLabel makes labels claim no length. gonum would reserve it around the
	// mean of the axis's ends, which on a log axis is near the far end.
	axisLabel bool
}

func (t typesetter) Box(s string, f font.Font) (width, height, depth vg.Length) {
	width, height, depth = t.Plain.Box(" ", f)
	if !t.axisLabel {
		width = textWidth(t.Fonts.Lookup(f, f.Size), s)
	}
	return width, height, depth
}

func (t typesetter) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	if extra := len(t.Lines(s)) - 1; style.Rotation == 0 { // gonum sets lines closer than it measures them: keep the top in place
		at.Y += vg.Length(extra) * (t.Extents(style.Font).Height - style.Font.Size)
	}
	t.Plain.Draw(scriptCanvas{c, vg.Length(style.XAlign)}, s, style, at)
}

type scriptCanvas struct {
	vg.Canvas
	align vg.Length
}

func (c scriptCanvas) FillString(face font.Face, at vg.Point, s string) {
	at.X += c.align * (textWidth(face, s) - face.Width(s))
	for _, r := range runs(s) {
		f := r.face(face)
		c.Canvas.FillString(f, at.Add(vg.Point{Y: r.rise * face.Font.Size}), r.text)
		at.X += f.Width(r.text)
	}
}

// A run is text on one baseline, which lies rise font sizes above the line's.
type run struct {
	text string
	rise vg.Length
}

func (r run) face(f font.Face) font.Face {
	if r.rise != 0 {
		f.Font.Size *= 0.72
	}
	return f
}

var (
	ordinary     = []rune("0123456789+−")
	superscripts = []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
	subscripts   = []rune("₀₁₂₃₄₅₆₇₈₉₊₋")
)

func runs(s string) []run {
	var all []run
	for _, r := range s {
		var rise vg.Length
		for i, plain := range ordinary {
			switch r {
			case superscripts[i]:
				r, rise = plain, 0.38
			case subscripts[i]:
				r, rise = plain, -0.18
			}
		}
		switch {
		case unicode.IsControl(r): // XML cannot hold them
			r = ' '
		case r >= 0xfffe: // nor can the font, or a PDF's 16-bit codes
			r = '□'
		}
		if n := len(all); n == 0 || all[n-1].rise != rise {
			all = append(all, run{rise: rise})
		}
		all[len(all)-1].text += string(r)
	}
	return all
}

func textWidth(face font.Face, s string) (width vg.Length) {
	for _, r := range runs(s) {
		f := r.face(face)
		width += f.Width(r.text)
	}
	return width
}

// unprintable returns the first few characters of some texts that the font lacks.
func unprintable(texts ...string) (lacking []rune) {
	face := plainText.Fonts.Lookup(sans, labelSize).Face
	for _, s := range texts {
		for _, r := range s {
			if unicode.IsControl(r) || slices.Contains(superscripts, r) || slices.Contains(subscripts, r) {
				continue
			}
			if glyph, _ := face.GlyphIndex(nil, r); glyph == 0 && len(lacking) < 10 && !slices.Contains(lacking, r) {
				lacking = append(lacking, r)
			}
		}
	}
	return lacking
}

// smallWidth returns the width of a tick's or a legend's label.
func smallWidth(s string) vg.Length { return textStyle(smallSize, 0, 0).Width(s) }

// maxNameRunes bounds a name in a legend or on a tick.
const maxNameRunes = 48

// shorten puts a name on one line, and cuts the middle from a long one.
func shorten(name string) string {
	r := []rune(strings.ReplaceAll(name, "\n", " "))
	if len(r) <= maxNameRunes {
		return string(r)
	}
	return string(r[:maxNameRunes/2]) + "…" + string(r[len(r)-maxNameRunes/2+1:])
}

// wrap breaks s between words into at most three lines that fit a width.
func wrap(s string, size, width vg.Length) string {
	const maxLines, maxRunes = 3, 400
	style := textStyle(size, 0, 0)
	if r := []rune(s); len(r) > maxRunes {
		s = string(r[:maxRunes]) + "…"
	}
	if style.Width(s) <= width && strings.Count(s, "\n") < maxLines {
		return s
	}
	lines := []string{""}
	for _, word := range strings.Fields(s) {
		last := &lines[len(lines)-1]
		if *last != "" && style.Width(*last+" "+word) > width {
			if len(lines) == maxLines {
				*last += "…"
				break
			}
			lines = append(lines, word)
			continue
		}
		*last = strings.TrimSpace(*last + " " + word)
	}
	return strings.Join(lines, "\n")
}
