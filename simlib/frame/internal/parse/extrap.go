package parse

import (
	"fmt"
	"strconv"
	"strings"

	"gpusim/simlib/internal/prose"
)

// An extrap holds the state of reading Extra-P's text format, in which each
// DATA line gives the repeats of one point for the current region and metric.
type extrap struct {
	parameters     []string
	coordinates    []string // of all points, end to end
	region, metric string
	next           int // the point that the next DATA line is for

	index map[extrapRow]int
	rows  [][]field
	lines []int
	cells int
	seen  map[[2]string]bool
}

type extrapRow struct {
	region        string
	point, repeat int
}

// extrap returns a row for each region, point and repeat, and a column for each metric.
func (r *reader) extrap(text string) (*table, error) {
	e := &extrap{metric: "value", index: map[extrapRow]int{}, seen: map[[2]string]bool{}}
	err := eachLine(text, 1, func(line int, s string) error {
		if err := e.read(line, s); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return nil
	})
	if err == nil {
		err = e.endBlock()
	}
	t := &table{decimal: '.'}
	for i := 0; i < len(e.rows) && err == nil; i++ {
		err = t.put(e.lines[i], e.rows[i])
	}
	return t, err
}

func (e *extrap) points() int { return len(e.coordinates) / max(1, len(e.parameters)) }

func (e *extrap) read(line int, s string) error {
	words := strings.Fields(s)
	rest := strings.TrimSpace(s[len(words[0]):])
	switch keyword := words[0]; {
	case s[0] == '#':
	case keyword == "PARAMETER" && e.coordinates == nil:
		e.parameters = append(e.parameters, words[1:]...)
	case keyword == "POINTS" && len(e.parameters) > 0:
		return e.addPoints(rest)
	case keyword == "REGION" || keyword == "METRIC" && rest != "":
		if err := e.endBlock(); err != nil {
			return err
		}
		if keyword == "REGION" {
			e.region = rest
		} else {
			e.metric = rest
		}
	case keyword == "DATA":
		return e.addData(line, words[1:])
	default:
		return fmt.Errorf("%s is out of place in an Extra-P file, which has PARAMETER, POINTS, then METRIC, REGION and DATA", quote(keyword))
	}
	return nil
}

func (e *extrap) addPoints(s string) error {
	depth, start := 0, len(e.coordinates)
	for word := range strings.FieldsSeq(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(s)) {
		switch word {
		case "(":
			depth++
			continue
		case ")":
			depth--
		default:
			e.coordinates = append(e.coordinates, word)
		}
		if depth == 0 {
			if n := len(e.coordinates) - start; n != len(e.parameters) {
				return fmt.Errorf("a point has %s for %s", prose.Count(n, "coordinate"), prose.Count(len(e.parameters), "parameter"))
			}
			start = len(e.coordinates)
		}
	}
	if depth != 0 {
		return fmt.Errorf("the brackets in %s do not match", quote(s))
	}
	return nil
}

func (e *extrap) addData(line int, values []string) error {
	if e.next >= e.points() {
		return fmt.Errorf("region %s has more DATA lines than the %s", quote(e.region), prose.Count(e.points(), "point"))
	}
	block := [2]string{e.region, e.metric}
	if e.next == 0 && e.seen[block] {
		return fmt.Errorf("region %s has metric %s twice", quote(e.region), quote(e.metric))
	}
	e.seen[block] = true
	for repeat, value := range values {
		key := extrapRow{e.region, e.next, repeat}
		i, ok := e.index[key]
		if !ok {
			fields := []field{{"region", e.region, verbatim}}
			for j, p := range e.parameters {
				fields = append(fields, field{name: p, text: e.coordinates[e.next*len(e.parameters)+j]})
			}
			if e.cells += len(fields); e.cells > MaxSheetCells {
				return fmt.Errorf("more than the limit of %d cells", MaxSheetCells)
			}
			i, e.index[key] = len(e.rows), len(e.rows)
			e.rows, e.lines = append(e.rows, append(fields, field{name: "repeat", text: strconv.Itoa(repeat + 1)})), append(e.lines, line)
		}
		e.rows[i] = append(e.rows[i], field{name: e.metric, text: value})
	}
	e.next++
	return nil
}

func (e *extrap) endBlock() error {
	if e.next > 0 && e.next < e.points() {
		return fmt.Errorf("region %s has %s for %s", quote(e.region), prose.Count(e.next, "DATA line"), prose.Count(e.points(), "point"))
	}
	e.next = 0
	return nil
}
