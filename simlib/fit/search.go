package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
)

// A Candidate is one of the formulas that [Search] weighed.
type Candidate struct {
	// Formula has its constants filled in.
	Formula string
	// Model is the formula with its constants free, ready for [Calibrate].
	Model Model
	// Support is its probability among the candidates, given the data.
	Support float64
	// MeanError is of |modelled/measured − 1| over the rows.
	MeanError float64

	formula *formula
	values  []float64
}

func (c Candidate) predict(x []float64) float64 {
	if c.formula == nil {
		return 0
	}
	return c.formula.compute(c.values, x)
}

const (
	// maxSample limits the points from which formulas are chosen. Their constants
	// come from all the points.
	maxSample = 400
	// maxCandidates is the number of formulas that a result keeps.
	maxCandidates = 12
)

// Search finds a readable formula for data with one to four inputs. It tries sums
// of powers and logarithms, and changes of regime such as a cache running out. It
// chooses by how well each predicts larger points from smaller ones, and prefers
// the simple and the usual. The result lists the runners-up, and its intervals
// allow for their disagreement.
//
// Repeats count by their median. A wild point may be set aside, with a warning.
func Search(ctx context.Context, d Data, s *Settings) (*Result, error) {
	settings, err := s.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := searchable(d, settings); err != nil {
		return nil, err
	}
	ctx, bar := display.Progress(ctx, "Searching for a formula", 0)
	defer bar.Done()
	points := d.Medians()
	guesses := shortlist(ctx, points, settings, bar)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(guesses) == 0 {
		return nil, errors.New("fit: the values are too large or too small to square; rescale the columns")
	}
	candidates, err := weigh(guesses, d)
	if err != nil {
		return nil, err
	}
	r, err := adopt(ctx, d, settings, candidates[0], guesses[0])
	if err != nil {
		return nil, err
	}
	candidates[0].Formula, candidates[0].MeanError, candidates[0].values = r.Formula, r.MeanError, r.values
	r.Candidates = candidates
	r.warnOfSearch(guesses[0])
	return r, nil
}

func searchable(d Data, s Settings) error {
	if err := d.Check(); err != nil {
		return err
	}
	if len(d.XNames) > maxInputs {
		return fmt.Errorf("fit: Search takes at most %d inputs, and the data has %d: %q; combine some, or give Calibrate a formula", maxInputs, len(d.XNames), d.XNames)
	}
	if len(s.Constants) > 0 || len(s.Fix) > 0 || s.Start != nil || s.Method.profile != nil {
		return errors.New("fit: Constants, Fix, Start and Method are settings for Calibrate; Search makes its own constants")
	}
	for j, name := range d.XNames {
		if levels := d.levels(j); len(levels) == 1 && len(d.Y) > 1 {
			return fmt.Errorf("fit: column %q is constant (%s in every row), so its effect cannot be found; leave it out, or measure at other values", name, display.Number(levels[0]))
		}
	}
	if points, least := len(d.repeats()), len(d.XNames)+3; points < least {
		return fmt.Errorf("fit: too few points: Search needs at least %d different ones and has %d; measure more, or give Calibrate a formula", least, points)
	}
	return nil
}

// shortlist returns the best guesses under all theories of the noise, best first.
func shortlist(ctx context.Context, points Data, s Settings, bar *display.Bar) []guess {
	all := newSample(points)
	some := all
	if len(points.Y) > maxSample {
		some = newSample(all.subset(rand.New(rand.NewPCG(s.Seed, 2)).Perm(len(points.Y))[:maxSample]))
	}
	steps := 12
	if len(points.XNames) > 1 {
		steps = 60
	}
	if s.MaxTerms == 0 {
		s.MaxTerms = min(3+len(points.XNames), 6)
	}
	terms := newCatalogue(some)
	var guesses []guess
	for _, n := range noises(len(points.XNames)) {
		if n.floor == computedFloor && len(guesses) > 0 && guesses[0].variance*float64(len(some.Y)-len(guesses[0].ids)) > 4*measuredFloor*measuredFloor {
			continue // the scatter shows that the values were measured
		}
		h := hunt{judge: newJudge(some, n), catalogue: terms, maxTerms: s.MaxTerms}
		for _, g := range h.run(ctx, steps, guesses[:min(len(guesses), 4)]) {
			if len(guesses) < 5 || g.score < guesses[0].score+window {
				guesses = append(guesses, g.polished())
			}
		}
		slices.SortStableFunc(guesses, byScore)
		bar.Add(len(h.seen))
	}
	guesses = pool(guesses)
	if some != all {
		for k, g := range guesses {
			guesses[k] = g.refit(all)
		}
	}
	return guesses
}

// pool merges the guesses that have the same terms, adding their probabilities and
// averaging their coefficients.
func pool(guesses []guess) []guess {
	var pooled []guess
	index := map[idSet]int{}
	for _, g := range guesses {
		if g.score > guesses[0].score+window && len(pooled) >= 5 {
			break
		}
		key := setOf(slices.DeleteFunc(slices.Clone(g.ids), func(id int) bool { return g.judge.terms[id].kind == stray }))
		k, ok := index[key]
		if !ok {
			index[key], pooled = len(pooled), append(pooled, g)
			continue
		}
		p := &pooled[k]
		odds := math.Exp(p.score - g.score)
		p.score -= math.Log1p(odds)
		for i, id := range p.ids {
			if n := slices.Index(g.ids, id); n >= 0 {
				p.coefficients[i] += (g.coefficients[n] - p.coefficients[i]) * odds / (1 + odds)
			}
		}
	}
	slices.SortStableFunc(pooled, byScore)
	return pooled[:min(len(pooled), maxCandidates)]
}

// refit returns the guess with its coefficients taken from a larger sample.
func (g guess) refit(all *sample) guess {
	var ids []int
	for _, id := range g.ids {
		t := g.judge.terms[id]
		if t.kind == stray {
			x := g.judge.X[int(t.at)]
			t.at = float64(slices.IndexFunc(all.X, func(y []float64) bool { return slices.Equal(x, y) }))
		}
		ids = append(ids, all.id(t))
	}
	j := newJudge(all, g.judge.noise)
	if refitted := (guess{ids: ids, coefficients: g.coefficients, judge: j}).polished(); refitted.variance > 0 {
		refitted.score = g.score
		return refitted
	}
	return g
}

// weigh turns guesses into candidates.
func weigh(guesses []guess, d Data) ([]Candidate, error) {
	var total float64
	for _, g := range guesses {
		total += math.Exp(guesses[0].score - g.score)
	}
	var candidates []Candidate
	for _, g := range guesses {
		terms, values, _ := g.formula()
		c, err := newCandidate(formulaText(terms, d.XNames), values, math.Exp(guesses[0].score-g.score)/total, d)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

func newCandidate(text string, values []float64, support float64, d Data) (Candidate, error) {
	f, err := (&formula{text: text, spec: Spec{Name: text}}).over(d)
	if err != nil {
		return Candidate{}, err
	}
	if len(values) != len(f.spec.Constants) {
		return Candidate{}, fmt.Errorf("fit: the formula %q has %s, but %d are given", text, prose.Count(len(f.spec.Constants), "constant"), len(values))
	}
	for j, v := range values {
		f.spec.Constants[j].Value = v
	}
	f.given = f.spec.Constants
	c := Candidate{Formula: f.filled(values), Model: f, Support: support, formula: f, values: values}
	fitted := make([]float64, len(d.Y))
	for i, x := range d.X {
		fitted[i] = c.predict(x)
	}
	c.MeanError, _ = relativeErrors(fitted, d.Y)
	return c, nil
}

// adopt makes the result for the chosen candidate.
func adopt(ctx context.Context, d Data, s Settings, c Candidate, g guess) (*Result, error) {
	p, err := newProblem(ctx, d, c.Model, s)
	if err != nil {
		return nil, err
	}
	p.searched = true
	if s.Loss != Relative {
		return p.conclude(p.minimise(), nil)
	}
	t := p.run(c.values)[0]
	if !t.ok() {
		return p.conclude(t, nil)
	}
	// A repeat far from its fellows had no part in their median.
	var aside []int
	_, _, strays := g.formula()
	wild := p.outliers(p.byRow(t.f))
	for k, rows := range p.repeats {
		if slices.ContainsFunc(strays, func(i int) bool { return slices.Equal(g.judge.X[i], p.points[k]) }) {
			aside = append(aside, rows...)
		} else if far := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return !slices.Contains(wild, i) }); 2*len(far) < len(rows) {
			aside = append(aside, far...)
		}
	}
	return p.conclude(t, aside)
}

func (r *Result) warnOfSearch(g guess) {
	d := r.Data
	for j, levels := range g.judge.levels {
		if len(levels) < 5 {
			r.warn("%s takes only %d values, too few to tell its exponent with confidence. Measure at five or more.", d.XNames[j], len(levels))
		}
	}
	if slices.Min(d.Y) == slices.Max(d.Y) {
		r.warn("%s is constant, %s in every row. Check that it is the right column, and that the clock can resolve the runs.", d.YName, short(d.Y[0]))
	}
	terms, _, _ := g.formula()
	for _, t := range terms {
		if t.kind == plain {
			continue
		}
		levels := g.judge.levels[t.input]
		if after := len(levels) - slices.IndexFunc(levels, func(x float64) bool { return x > t.at }); after < 4 {
			r.warn("The regime above %s = %s rests on only %d values. Measure more there before you extrapolate.", d.XNames[t.input], display.Number(t.at), after)
		}
	}
	// Rivals matter if they part company soon after the data end.
	for j, span := range r.spans {
		x := with(d.X[slices.Index(d.input(j), span.high)], j, 4*span.high)
		chosen := r.Candidates[0].predict(x)
		for _, c := range r.Candidates[1:] {
			if y := c.predict(x); c.Support > 0.1 && span.high > 0 && math.Abs(y/chosen-1) > 0.1 {
				r.warn("The data also support %s, which at %s gives %s against %s. Measure at a larger %s to tell them apart.",
					c.Formula, d.describe(x), withUnit(y, d.YName), withUnit(chosen, d.YName), d.XNames[j])
				return
			}
		}
	}
}
