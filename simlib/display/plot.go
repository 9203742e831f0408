package display

import (
	"fmt"
	"image"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// The size of a plot that states none.
const (
	PlotWidth  = 6 * vg.Inch
	PlotHeight = 3.75 * vg.Inch
)

// Images have twice the pixels of their size on the page, to stay sharp on dense screens.
const (
	screenDPI = 96
	imageDPI  = 2 * screenDPI
)

// Plot shows p as an image.
func Plot(p *plot.Plot) Data {
	caption := p.Title.Text
	if caption == "" && p.X.Label.Text != "" && p.Y.Label.Text != "" {
		caption = p.Y.Label.Text + " against " + p.X.Label.Text
	}
	return Figure(caption, PlotWidth, PlotHeight, p.Draw)
}

// Figure shows what paint draws as a PNG image on white, whose weight does not
// grow with the number of points. The caption is its plain-text form. gonum/plot
// panics on values such as zero on a log axis; that becomes a message.
func Figure(caption string, width, height vg.Length, paint func(draw.Canvas)) (d Data) {
	defer func() {
		if r := recover(); r != nil {
			d = failure("plot", fmt.Errorf("%v", r))
		}
	}()
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(imageDPI))
	paint(draw.New(canvas))
	text := "[plot]"
	if caption != "" {
		text = "[plot: " + caption + "]"
	}
	d = MakeData3(MIMETypePNG, text, flatPNG(canvas.Image().(*image.RGBA)))
	d.Metadata = pixels(int(width.Dots(screenDPI)), int(height.Dots(screenDPI)))
	return d
}
