package bert

import (
	"encoding/json"
	"fmt"
	"slices"

	"pinpoint/internal/model/kernel"
)

// A Config is what we need of a config.json.
type Config struct {
	Type         string  `json:"model_type"`
	Width        int     `json:"hidden_size"`
	Inner        int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Epsilon      float32 `json:"layer_norm_eps"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type"`
	PadID        int     `json:"pad_token_id"`
}

// ParseConfig refuses a model that the encoder would compute wrongly.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Epsilon: 1e-12, Activation: "gelu", PositionKind: "absolute", PadID: 1}
	switch err := json.Unmarshal(data, &c); {
	case err != nil:
		return c, err
	case !slices.Contains([]string{"bert", "roberta", "xlm-roberta", "camembert"}, c.Type):
		return c, fmt.Errorf("the architecture %q is not supported, only BERT and RoBERTa", c.Type)
	case c.Activation != "gelu":
		return c, fmt.Errorf("the activation %q is not supported", c.Activation)
	case c.PositionKind != "absolute":
		return c, fmt.Errorf("%q positions are not supported", c.PositionKind)
	case min(c.Width, c.Inner, c.Heads, c.Layers, c.PadID+1) < 1 || c.Window() < 8 || c.Width%c.Heads != 0 ||
		c.Width/c.Heads%kernel.Step != 0 || c.Inner%kernel.Step != 0:
		return c, fmt.Errorf("a width of %d with %d heads and %d inner units is not supported", c.Width, c.Heads, c.Inner)
	}
	return c, nil
}

// firstPosition is not 0 in RoBERTa, which counts from past its padding token.
func (c Config) firstPosition() int {
	if c.Type == "bert" {
		return 0
	}
	return c.PadID + 1
}

// Window returns the most tokens that the model can take.
func (c Config) Window() int { return c.Positions - c.firstPosition() }
