package format

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A value is a JSON or YAML value that keeps the order of its keys and the
// spelling of its numbers. Its methods accept nil.
type value struct {
	scalar string
	keys   []string // of an object
	items  []*value // of an object or array
	index  map[string]*value
}

func (v *value) add(key string, item *value) {
	if v.index == nil {
		v.index = map[string]*value{}
	}
	v.keys, v.items, v.index[key] = append(v.keys, key), append(v.items, item), item
}

// get follows a path of keys.
func (v *value) get(path ...string) *value {
	for _, key := range path {
		if v != nil {
			v = v.index[key]
		}
	}
	return v
}

func (v *value) text(path ...string) string {
	if v = v.get(path...); v == nil {
		return ""
	}
	return v.scalar
}

// all yields the entries of an object, or the items of an array with empty keys.
func (v *value) all() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) {
		for i := 0; v != nil && i < len(v.items); i++ {
			key := ""
			if v.keys != nil {
				key = v.keys[i]
			}
			if !yield(key, v.items[i]) {
				return
			}
		}
	}
}

func readTree(s string) (*value, error) {
	if strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s)) {
		d := json.NewDecoder(strings.NewReader(s))
		d.UseNumber()
		return fromJSON(d, 0), nil
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(s), &doc); err != nil || len(doc.Content) == 0 {
		return nil, err
	}
	return fromYAML(doc.Content[0], map[*yaml.Node]*value{}, 0), nil
}

func fromJSON(d *json.Decoder, depth int) *value {
	token := must(d.Token())
	delim, ok := token.(json.Delim)
	if token == nil {
		return &value{scalar: "null"}
	} else if !ok {
		return &value{scalar: fmt.Sprint(token)}
	}
	v := &value{}
	for d.More() {
		if delim == '{' {
			key := fmt.Sprint(must(d.Token()))
			v.add(key, fromJSON(d, deeper(depth)))
		} else {
			v.items = append(v.items, fromJSON(d, deeper(depth)))
		}
	}
	must(d.Token())
	return v
}

// fromYAML converts n. An alias shares its anchor's value and is not expanded.
func fromYAML(n *yaml.Node, anchors map[*yaml.Node]*value, depth int) *value {
	if n.Kind == yaml.AliasNode {
		return anchors[n.Alias]
	}
	v := &value{scalar: n.Value}
	for i := 0; i < len(n.Content); i++ {
		if n.Kind != yaml.MappingNode {
			v.items = append(v.items, fromYAML(n.Content[i], anchors, deeper(depth)))
			continue
		}
		key, item := n.Content[i].Value, fromYAML(n.Content[i+1], anchors, deeper(depth))
		if i++; key != "<<" {
			v.add(key, item)
		} else if item != nil && len(item.keys) <= 64 && len(v.keys) <= 64 { // a merge copies, so it is bounded
			for key, merged := range item.all() {
				if v.get(key) == nil {
					v.add(key, merged)
				}
			}
		}
	}
	if n.Anchor != "" {
		anchors[n] = v
	}
	return v
}
