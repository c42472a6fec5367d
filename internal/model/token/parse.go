package token

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A step is a normaliser, a pre-tokenizer or a post-processor.
type step struct {
	Type                       string
	Normalizers, Pretokenizers []step

	Lowercase    bool
	StripAccents *bool  `json:"strip_accents"`
	CleanText    bool   `json:"clean_text"`
	Chinese      bool   `json:"handle_chinese_chars"`
	PrefixSpace  bool   `json:"add_prefix_space"`
	CharMap      []byte `json:"precompiled_charsmap"`

	Cls, Sep []any
	Pair     []struct{ SpecialToken struct{ ID string } }
}

// names lists the types of a step or a sequence of them.
func (s step) names() string {
	var names []string
	for _, part := range append(s.Normalizers, s.Pretokenizers...) {
		names = append(names, part.Type)
	}
	if names == nil {
		return s.Type
	}
	return strings.Join(names, "+")
}

type file struct {
	Added []struct {
		Content string
		Special bool
	} `json:"added_tokens"`
	Normalizer step
	Pre        step `json:"pre_tokenizer"`
	Post       step `json:"post_processor"`
	Model      struct {
		Type      string
		Vocab     json.RawMessage
		Merges    []any
		Unknown   string `json:"unk_token"`
		UnknownID int32  `json:"unk_id"`
	}
}

// Parse reads a tokenizer.json, and refuses one that asks for what is not implemented.
func Parse(data []byte) (*Vocabulary, error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	v := &Vocabulary{}
	n := f.Normalizer
	switch steps := n.names() + " " + f.Pre.names(); {
	case steps == "BertNormalizer BertPreTokenizer" && n.CleanText && n.Chinese:
		v.Kind, v.Lower, v.StripAccents = "WordPiece", n.Lowercase, n.Lowercase
		if n.StripAccents != nil {
			v.StripAccents = *n.StripAccents
		}
	case steps == " ByteLevel" && !f.Pre.PrefixSpace:
		v.Kind = "BPE"
	case steps == "Precompiled WhitespaceSplit+Metaspace" || steps == "Precompiled+Replace Metaspace":
		v.Kind, v.CharMap = "Unigram", append(n.Normalizers, n)[0].CharMap
		if len(v.CharMap) < 4 || int(binary.LittleEndian.Uint32(v.CharMap)) > len(v.CharMap)-4 {
			return nil, errors.New("the character map is damaged")
		}
	}
	if v.Kind == "" || f.Model.Type != "" && f.Model.Type != v.Kind {
		return nil, fmt.Errorf("a %s tokenizer with the steps %q and %q is not supported", f.Model.Type, n.names(), f.Pre.names())
	}
	ids, err := v.readPieces(f.Model.Vocab)
	if err != nil {
		return nil, err
	}
	var missing error
	id := func(piece any) int32 {
		name, _ := piece.(string)
		id, ok := ids[name]
		if !ok {
			missing = fmt.Errorf("the vocabulary lacks %q", piece)
		}
		return id
	}
	switch post := f.Post; {
	case len(post.Cls) > 0 && len(post.Sep) > 0:
		v.First, v.Last, v.Doubled = id(post.Cls[0]), id(post.Sep[0]), post.Type == "RobertaProcessing"
	case len(post.Pair) == 5 || len(post.Pair) == 6:
		v.First, v.Last, v.Doubled = id(post.Pair[0].SpecialToken.ID), id(post.Pair[2].SpecialToken.ID), len(post.Pair) == 6
	default:
		return nil, fmt.Errorf("the post-processor %q is not supported", post.Type)
	}
	switch v.Kind {
	case "WordPiece":
		v.Unknown = id(f.Model.Unknown)
	case "Unigram":
		v.Unknown = id(v.Pieces[min(max(0, int(f.Model.UnknownID)), len(v.Pieces)-1)])
	case "BPE":
		for _, piece := range byteAlphabet() {
			v.Bytes = append(v.Bytes, id(piece))
		}
		for _, merge := range f.Model.Merges {
			left, right := mergeParts(merge)
			v.Merges = append(v.Merges, id(left), id(right), id(left+right))
		}
	}
	for _, added := range f.Added {
		if !added.Special {
			return nil, fmt.Errorf("added tokens such as %q are not supported", added.Content)
		}
		if id, ok := ids[added.Content]; ok {
			v.Pieces[id] = "" // so that no text can produce it
		}
	}
	if v.Size = len(v.Pieces); v.Kind == "BPE" {
		v.Pieces = nil
	}
	return v, missing
}

// mergeParts reads a merge, written as "a b" or as ["a", "b"].
func mergeParts(merge any) (left, right string) {
	if pair, ok := merge.([]any); ok && len(pair) == 2 {
		return fmt.Sprint(pair[0]), fmt.Sprint(pair[1])
	}
	left, right, _ = strings.Cut(fmt.Sprint(merge), " ")
	return left, right
}

func (v *Vocabulary) readPieces(data []byte) (map[string]int32, error) {
	ids := map[string]int32{}
	if v.Kind == "Unigram" {
		var entries [][2]any
		if err := json.Unmarshal(data, &entries); err != nil {
			return nil, err
		}
		for id, entry := range entries {
			piece, _ := entry[0].(string)
			score, _ := entry[1].(float64)
			v.Pieces, v.Scores, ids[piece] = append(v.Pieces, piece), append(v.Scores, score), int32(id)
		}
	} else {
		if err := json.Unmarshal(data, &ids); err != nil {
			return nil, err
		}
		v.Pieces = make([]string, len(ids))
		for piece, id := range ids {
			if id < 0 || int(id) >= len(ids) {
				return nil, errors.New("the vocabulary has gaps")
			}
			v.Pieces[id] = piece
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("the vocabulary is empty")
	}
	return ids, nil
}
