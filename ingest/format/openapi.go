package format

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
)

var openAPISign = pattern(`(?m)(?:^["']?|[{,]\s*")(?:openapi|swagger)["']?\s*:\s*["']?[23]`)

// An openAPI writes an OpenAPI 2 or 3 description out as a reference manual. It
// reads the bare tree: the typed libraries lose the order of keys, and reject
// the slightly invalid files that many teams have.
type openAPI struct {
	root *value
	left int // of the budget that bounds what references and aliases can repeat
}

func parseOpenAPI(_ context.Context, data []byte) (corpus.Document, error) {
	s, err := decode(data)
	if err != nil {
		s = string(data[:min(len(data), 4096)]) // only OpenAPI is worth reporting as too large
	}
	if !strings.Contains(s, "openapi") && !strings.Contains(s, "swagger") || !openAPISign().MatchString(s) {
		return corpus.Document{}, ErrUnsupported
	} else if err != nil {
		return corpus.Document{}, err
	}
	root, err := readTree(s)
	if err != nil {
		return corpus.Document{}, fmt.Errorf("the OpenAPI file is not valid JSON or YAML (%s); correct it", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if root.text("openapi")+root.text("swagger") == "" || root.get("info") == nil && root.get("paths") == nil {
		return corpus.Document{}, ErrUnsupported // such as a dependency of that name
	}
	p := openAPI{root, min(maxUnpacked, 1<<20+50*len(s))}
	title := squeeze(root.text("info", "title"))
	out := p.section(1, cmp.Or(title, "API"), "", root.get("info"))
	for _, server := range root.get("servers").all() {
		out = append(out, paragraph("Server: "+p.use(server.text("url")+" "+server.text("description")))...)
	}
	for _, tag := range root.get("tags").all() {
		if tag.text("description") != "" {
			out = append(out, p.section(2, tag.text("name"), "", tag)...)
		}
	}
	for _, group := range []string{"paths", "webhooks"} {
		for route, entry := range root.get(group).all() {
			entry = p.resolve(entry)
			for method, op := range entry.all() {
				if p.use(method); oneOf(method, "get put post delete options head patch trace query") {
					out = append(out, p.operation(strings.ToUpper(method)+" "+route, op, entry)...)
				}
			}
		}
	}
	for _, group := range []*value{root.get("components", "schemas"), root.get("definitions"),
		root.get("components", "securitySchemes"), root.get("securityDefinitions")} {
		for name, schema := range group.all() {
			out = append(append(out, heading(2, "`"+name+"`", "")), p.schema(schema, 0)...)
		}
	}
	return corpus.Document{Title: title, Blocks: out}, nil
}

// use charges s to the budget and returns it.
func (p *openAPI) use(s string) string {
	if p.left -= len(s) + 16; p.left < 0 {
		panic(refusal{fmt.Errorf("the file's references expand to over 50 times its size or %d MB; split it", maxUnpacked>>20)})
	}
	return s
}

// resolve follows references within the file. Other files are never fetched.
func (p *openAPI) resolve(v *value) *value {
	for range 10 {
		pointer, ok := strings.CutPrefix(p.use(v.text("$ref")), "#/")
		if !ok {
			break
		}
		v = p.root
		for key := range strings.SplitSeq(pointer, "/") {
			v = v.get(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
		}
	}
	return v
}

// prose converts a description, which is Markdown. Its headings go below the
// given level, or become paragraphs if that is 0.
func (p *openAPI) prose(s string, level int) []corpus.Block {
	if !strings.ContainsAny(p.use(s), "\n*[<\\&") {
		return paragraph(s)
	}
	blocks := must(parseMarkdown(s)).Blocks
	each(blocks, func(b *corpus.Block) {
		if b.Anchor = ""; b.Kind == corpus.Heading && level == 0 {
			b.Kind, b.Level = corpus.Paragraph, 0
		} else if b.Kind == corpus.Heading {
			b.Level = min(b.Level+level, minorHeading)
		}
	})
	return blocks
}

func (p *openAPI) section(level int, title, anchor string, v *value) []corpus.Block {
	return slices.Concat([]corpus.Block{heading(level, p.use(title), anchor)}, p.prose(v.text("summary"), 0), p.prose(v.text("description"), level))
}

func (p *openAPI) operation(route string, op, shared *value) []corpus.Block {
	title, anchor := "`"+route+"`", ""
	if id := op.text("operationId"); id != "" {
		title, anchor = title+", `"+id+"`", "operation/"+id
	}
	out := p.section(2, title, anchor, op)
	if op.text("deprecated") == "true" {
		out = append(out, paragraph("Deprecated.")...)
	}
	var parameters, responses []corpus.Block
	for _, owner := range []*value{shared, op} {
		for _, v := range owner.get("parameters").all() {
			if v = p.resolve(v); v.text("name") != "" {
				parameters = append(parameters, p.field(v.text("name"), v, v.text("required") == "true", 0))
			}
		}
	}
	for status, v := range op.get("responses").all() {
		content := p.message(v)
		for name, header := range p.resolve(v).get("headers").all() {
			content = append(content, p.field(name, p.resolve(header), false, 0))
		}
		responses = append(responses, term(p.use(status), content))
	}
	for i, part := range [][]corpus.Block{parameters, p.message(op.get("requestBody")), responses} {
		if len(part) > 0 {
			out = append(append(out, heading(3, []string{"Parameters", "Request body", "Responses"}[i], anchor)), part...)
		}
	}
	return out
}

// message describes a request body or response by its first media type. Named
// examples become terms, because that is where APIs list their error codes.
func (p *openAPI) message(v *value) []corpus.Block {
	v = p.resolve(v)
	out := p.prose(v.text("description"), 0)
	for _, media := range v.get("content").all() {
		v = media
		break
	}
	if schema := v.get("schema"); schema != nil {
		if kind := p.kind(schema, 0); kind != "" && kind != "object" {
			out = append(out, paragraph("Body: "+kind)...)
		}
		out = append(out, p.schema(schema, 0)...)
	}
	out = append(out, code(p.literal(v.get("example"), 0), "")...)
	for name, e := range v.get("examples").all() {
		if e = p.resolve(e); strings.Contains(name, "/") { // version 2 keys them by media type
			out = append(out, code(p.literal(e, 0), "")...)
		} else {
			out = append(out, term(p.use(name), slices.Concat(p.prose(e.text("summary"), 0), p.prose(e.text("description"), 0), code(p.literal(e.get("value"), 0), ""))))
		}
	}
	return out
}

// field makes a term of a parameter, header or property.
func (p *openAPI) field(name string, v *value, required bool, depth int) corpus.Block {
	notes := []string{v.text("in"), p.kind(cmp.Or(v.get("schema"), v), depth)}
	if required {
		notes = append(notes, "required")
	}
	if v.text("deprecated") == "true" {
		notes = append(notes, "deprecated")
	}
	name = "`" + name + "`"
	if notes = slices.DeleteFunc(notes, func(s string) bool { return s == "" }); len(notes) > 0 {
		name += " (" + strings.Join(notes, ", ") + ")"
	}
	return term(p.use(name), append(p.schema(v, depth), p.schema(v.get("schema"), depth)...))
}

// kind names the type of a schema. One that is referred to has its own section.
func (p *openAPI) kind(v *value, depth int) string {
	switch {
	case v.text("$ref") != "":
		return p.use(path.Base(v.text("$ref")))
	case v.get("items") != nil:
		return strings.TrimSuffix("array of "+p.kind(v.get("items"), deeper(depth)), " of ")
	}
	return p.literal(v.get("type"), depth)
}

func (p *openAPI) schema(v *value, depth int) []corpus.Block {
	if v == nil {
		return nil
	}
	depth = deeper(depth)
	out := append(p.prose(v.text("title"), 0), p.prose(v.text("description"), 0)...)
	for _, key := range []string{"default", "minimum", "maximum", "maxLength", "pattern", "format", "enum", "example", "scheme"} {
		if s := p.literal(v.get(key), depth); s != "" {
			out = append(out, paragraph(strings.NewReplacer("Enum", "One of", "Maxl", "Maximum l").Replace(capital(key))+": `"+s+"`")...)
		}
	}
	described := cmp.Or(v.get("x-enum-descriptions"), v.get("x-enumDescriptions"))
	i := 0
	for key, description := range described.all() {
		if enum := v.get("enum"); key == "" && enum != nil && i < len(enum.items) {
			key = enum.items[i].text()
		}
		out, i = append(out, term("`"+p.use(key)+"`", p.prose(description.text(), 0))), i+1
	}
	required := map[string]bool{}
	for _, name := range v.get("required").all() {
		required[p.use(name.text())] = true
	}
	for name, property := range v.get("properties").all() {
		out = append(out, p.field(name, property, required[name], depth))
	}
	for _, key := range []string{"allOf", "oneOf", "anyOf"} {
		for _, part := range v.get(key).all() {
			if constant := p.use(part.text("const")); constant != "" {
				out = append(out, term("`"+constant+"`", p.schema(part, depth)))
			} else if part.text("$ref") != "" {
				out = append(out, paragraph("See `"+p.kind(part, depth)+"`.")...)
			} else {
				out = append(out, p.schema(part, depth)...)
			}
		}
	}
	return append(out, p.schema(v.get("items"), depth)...)
}

// literal writes a value on one line.
func (p *openAPI) literal(v *value, depth int) string {
	if v == nil {
		return ""
	}
	var parts []string
	for key, item := range v.all() {
		s := p.literal(item, deeper(depth))
		if key != "" {
			s = key + ": " + s
		}
		parts = append(parts, s)
	}
	if v.keys != nil {
		return p.use("{" + strings.Join(parts, ", ") + "}")
	}
	return p.use(v.scalar + strings.Join(parts, ", "))
}
