package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gpusim/simlib/internal/prose"
)

// Google Benchmark writes these bare, which JSON does not allow.
var bareNonFinite = regexp.MustCompile(`(?m)": (-?(?:NaN|Infinity|nan|inf))(,?\r?)$`)

// An object keeps its members in order, and its numbers as they were written.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *object) UnmarshalJSON(data []byte) error {
	d := json.NewDecoder(bytes.NewReader(data))
	if open, err := d.Token(); err != nil || open == nil {
		return err
	} else if open != json.Delim('{') {
		return fmt.Errorf("%s is not a JSON object", quote(string(data)))
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		m := member{key: fmt.Sprint(key)}
		if err := d.Decode(&m.value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

func (o object) get(key string) json.RawMessage {
	for _, m := range o {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// cellOf returns a JSON value as a cell. A list or object stays JSON text.
func cellOf(value json.RawMessage) string {
	var s string
	if len(value) == 0 || (value[0] == '"' || value[0] == 'n') && json.Unmarshal(value, &s) == nil {
		return s
	}
	return string(value)
}

// flatten makes a field of each member. Those of inner objects are named outer.inner.
func (o object) flatten(prefix string, depth int) (r record) {
	for _, m := range o {
		var inner object
		if m.value[0] == '{' && depth < 4 && json.Unmarshal(m.value, &inner) == nil {
			r = append(r, inner.flatten(prefix+m.key+".", depth+1)...)
		} else {
			r = append(r, field{name: prefix + m.key, text: cellOf(m.value)})
		}
	}
	return r
}

// json reads a tool's report, a list of records, or one record on each line.
func (r *reader) json(text string) (*table, error) {
	start := 0
	if at := googleJSON.FindStringIndex(text); at != nil && !jsonStart.MatchString(strings.TrimSpace(text)) {
		start = at[0]
		r.notef("left out %s above the JSON", prose.Count(lineAt(text, start)-1, "line"))
	}
	if strings.Contains(text, `"real_time"`) {
		text = text[:start] + bareNonFinite.ReplaceAllString(text[start:], `": "$1"$2`)
	}
	var objects []object
	for d := json.NewDecoder(strings.NewReader(text[start:])); ; {
		var value json.RawMessage
		var syntax *json.SyntaxError
		err := d.Decode(&value)
		if errors.Is(err, io.EOF) {
			break
		} else if errors.As(err, &syntax) {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", lineAt(text, start+int(syntax.Offset)), err)
		} else if err != nil {
			return nil, errors.New("the JSON stops short: the program that wrote it may not have finished")
		}
		if value[0] != '[' {
			value = append(append([]byte("["), value...), ']')
		}
		var list []object
		if err := json.Unmarshal(value, &list); err != nil {
			return nil, err
		}
		objects = append(objects, list...)
	}
	switch {
	case len(objects) == 0:
		return nil, errNoTable
	case objects[0].get("primaryMetric") != nil:
		return r.jmhJSON(objects)
	}
	objects, err := r.unwrap(objects)
	if err != nil {
		return nil, err
	}
	if len(objects) > 0 && objects[0].get("command") != nil && objects[0].get("times") != nil {
		return r.hyperfine(objects)
	}
	t := &table{place: "record", decimal: '.'}
	for i, o := range objects {
		if err := t.put(i+1, o.flatten("", 0)); err != nil {
			return nil, err
		}
	}
	return r.toolTable(t)
}

// unwrap returns the records inside reports such as {"results": […]}. Other
// objects are records themselves.
func (r *reader) unwrap(objects []object) ([]object, error) {
	var lists []string
	for _, m := range objects[0] {
		if m.value[0] == '[' && (m.key == "benchmarks" || m.key == "results" || bytes.HasPrefix(bytes.TrimSpace(m.value[1:]), []byte("{"))) {
			lists = append(lists, m.key)
		}
	}
	key := "benchmarks"
	switch {
	case objects[0].get("context") != nil && objects[0].get(key) != nil:
	case len(lists) == 0:
		return objects, nil
	case len(lists) > 1:
		return nil, fmt.Errorf("holds several lists of records, %q, and is from no known tool", lists)
	case len(objects[0]) > 1 && len(objects) > 1:
		return objects, nil
	default:
		if key = lists[0]; len(objects[0]) > 1 {
			r.notef("read the list %q, and left out what is beside it", key)
		}
	}
	var records []object
	for i, o := range objects {
		var list []object
		if err := json.Unmarshal(o.get(key), &list); err != nil {
			return nil, fmt.Errorf("report %d has no list of %s: %w", i+1, key, err)
		}
		records = append(records, list...)
	}
	return records, nil
}
