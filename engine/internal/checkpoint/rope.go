package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// ropeOptions may stand at the top of a config or inside its RoPE object.
type ropeOptions struct {
	Theta    float64 `json:"rope_theta"`
	Fraction float64 `json:"partial_rotary_factor"`
	Original int     `json:"original_max_position_embeddings"`
}

type rope struct {
	ropeOptions
	Type      string    `json:"rope_type"`
	OldType   string    `json:"type"`
	Factor    float64   `json:"factor"`
	Low       float64   `json:"low_freq_factor"`
	High      float64   `json:"high_freq_factor"`
	Short     []float32 `json:"short_factor"`
	Attention float64   `json:"attention_factor"`

	Fast       float64 `json:"beta_fast"`
	Slow       float64 `json:"beta_slow"`
	Truncate   *bool   `json:"truncate"`
	Magnitude  float64 `json:"mscale"`
	Magnitudes float64 `json:"mscale_all_dim"`

	// transformers 5 nests them, where a family has two.
	Full    *rope `json:"full_attention"`
	Sliding *rope `json:"sliding_attention"`
}

// turns is false in the layers that SmolLM3 leaves without RoPE.
func (f *fields) turns(layer int) bool {
	switch {
	case f.Family != "smollm3":
		return true
	case f.Turns != nil:
		return f.Turns[layer] != 0
	}
	return (layer+1)%max(f.NoRopeInterval, 1) != 0
}

// ropes gives the parameters of the layers that attend fully, and of those that slide.
func (f *fields) ropes() (full, sliding rope, err error) {
	nested := orZero(f.Rope)
	isNested := nested.Full != nil || nested.Sliding != nil
	if f.localTheta == 0 {
		if isNested {
			return full, sliding, fmt.Errorf("rope_parameters by layer type are not supported in %s", f.Family)
		}
		full = orZero(cmp.Or(f.Scaling, f.Rope))
		full.Theta, full.Original = cmp.Or(full.Theta, f.Theta, 10000), cmp.Or(f.Original, full.Original)
		return full, full, nil
	}
	if f.Rope != nil && (!isNested || f.Scaling != nil) {
		return full, sliding, fmt.Errorf("%s takes either rope_scaling, or rope_parameters by layer type", f.Family)
	}
	full, sliding = orZero(cmp.Or(f.Scaling, nested.Full)), orZero(nested.Sliding)
	full.Theta = cmp.Or(full.Theta, f.Theta)
	if f.gemma {
		sliding.Theta = cmp.Or(sliding.Theta, f.LocalTheta)
	}
	sliding.Theta = cmp.Or(sliding.Theta, f.localTheta)
	return full, sliding, nil
}

// rotaries sets all that c says of RoPE. It describes that by its parameters, since the last bit
// of a power or a logarithm may differ between processors.
func (f *fields) rotaries(c *Config, sliding []bool) (string, error) {
	full, local, err := f.ropes()
	if err != nil {
		return "", err
	}
	var descriptions []string
	for layer, slides := range sliding {
		r := full
		if slides {
			r = local
		}
		rotary, description, err := f.rotary(c, r)
		if err != nil {
			return "", err
		}
		if !f.turns(layer) {
			rotary, description = Rotary{}, "none"
		}
		if !slices.Contains(descriptions, description) {
			descriptions, c.Rotaries = append(descriptions, description), append(c.Rotaries, rotary)
		}
		c.RotaryOf = append(c.RotaryOf, slices.Index(descriptions, description))
	}
	if len(descriptions) == 1 {
		return descriptions[0], nil
	}
	return fmt.Sprint(descriptions, c.RotaryOf), nil
}

func (f *fields) rotary(c *Config, r rope) (rotary Rotary, description string, err error) {
	r.Original = cmp.Or(r.Original, f.MaxPositions)
	kind := cmp.Or(r.Type, r.OldType, "default")
	if f.Family == "phi3" && (kind == "su" || kind == "yarn") {
		kind = "longrope" // its names in early releases
	}
	fraction := cmp.Or(r.Fraction, f.Fraction, 1)
	c.TurnedSize = int(float64(f.HeadSize) * fraction)
	if fraction != 1 && (f.Family != "phi3" || fraction > 1 || c.TurnedSize < 2 || c.TurnedSize%2 != 0) {
		return rotary, "", fmt.Errorf("a partial_rotary_factor of %v is not supported in %s", fraction, f.Family)
	}
	if r.Theta <= 0 || r.Original < 2 {
		return rotary, "", errors.New("rope_theta must be positive, and original_max_position_embeddings above 1")
	}

	// Round to float32 where transformers does: an angle multiplies any difference by the position.
	periods := make([]float32, c.TurnedSize/2)
	for i := range periods {
		periods[i] = float32(math.Pow(r.Theta, float64(float32(2*i)/float32(c.TurnedSize))))
	}
	rotary.Scale = 1
	frequency := func(i int) float32 { return 1 / periods[i] }
	lengthened := cmp.Or(r.Factor, float64(f.MaxPositions)/float64(r.Original))
	switch kind {
	case "default":
	case "linear":
		if r.Factor <= 0 {
			return rotary, "", errors.New("linear RoPE needs a positive factor")
		}
		description = fmt.Sprint(r.Factor)
		frequency = func(i int) float32 { return 1 / periods[i] / float32(r.Factor) }
	case "llama3":
		if r.Factor <= 0 || r.Low <= 0 || r.High < r.Low {
			return rotary, "", errors.New("llama3 RoPE needs a positive factor, low_freq_factor and high_freq_factor")
		}
		description = fmt.Sprint(r.Factor, r.Low, r.High, r.Original)
		frequency = func(i int) float32 { return r.stretch(1 / periods[i]) }
	case "longrope":
		if len(r.Short) != len(periods) || slices.Min(r.Short) <= 0 {
			return rotary, "", fmt.Errorf("longrope needs %d positive values in short_factor", len(periods))
		}
		description = fmt.Sprint(r.Short, lengthened, r.Attention, r.Original)
		frequency = func(i int) float32 { return 1 / (r.Short[i] * periods[i]) }
		rotary.Scale = float32(cmp.Or(r.Attention, math.Sqrt(1+math.Log(max(lengthened, 1))/math.Log(float64(r.Original)))))
		// Past this length the long factors would take over, for every position at once.
		c.MaxPositions = min(r.Original, f.MaxPositions)
	case "yarn":
		r.Factor, r.Fast, r.Slow = lengthened, cmp.Or(r.Fast, 32), cmp.Or(r.Slow, 1)
		// transformers looks for this key in the outer object only.
		r.Truncate = new(f.localTheta != 0 || r.Truncate == nil || *r.Truncate)
		if min(r.Factor, r.Fast, r.Slow) <= 0 || r.Theta <= 1 {
			return rotary, "", errors.New("YaRN needs a positive factor, beta_fast and beta_slow, and a rope_theta above 1")
		}
		description = fmt.Sprint(r.Factor, r.Original, r.Fast, r.Slow, *r.Truncate, r.Attention, r.Magnitude, r.Magnitudes)
		frequency = func(i int) float32 { return r.yarn(i, c.TurnedSize, periods[i]) }
		rotary.Scale = float32(cmp.Or(r.Attention, r.yarnScale()))
	default:
		return rotary, "", fmt.Errorf("the RoPE type %q is not supported", kind)
	}
	for i := range periods {
		rotary.Frequencies = append(rotary.Frequencies, frequency(i))
	}
	if fraction != 1 {
		description += fmt.Sprint(" turning ", c.TurnedSize)
	}
	return rotary, fmt.Sprintf("%s %v %s", kind, r.Theta, description), nil
}

// stretch is Llama 3's scaling: slow pairs turn slower still, fast ones stay, and those between blend.
func (r rope) stretch(frequency float32) float32 {
	turns := float64(r.Original) * float64(frequency) / (2 * math.Pi)
	switch {
	case turns >= r.High:
		return frequency
	case turns <= r.Low:
		return frequency / float32(r.Factor)
	}
	blend := (turns - r.Low) / (r.High - r.Low)
	return float32(float64(frequency) * ((1-blend)/r.Factor + blend))
}

// yarn does the like, but blends by a pair's number rather than by its turns.
func (r rope) yarn(pair, size int, period float32) float32 {
	pairMaking := func(turns float64) float64 {
		return float64(size) * math.Log(float64(r.Original)/(2*math.Pi*turns)) / (2 * math.Log(r.Theta))
	}
	first, last := pairMaking(r.Fast), pairMaking(r.Slow)
	if *r.Truncate {
		first, last = math.Floor(first), math.Ceil(last)
	}
	first, last = max(first, 0), min(last, float64(size-1))
	slowed := min(1, max(0, (float64(pair)-first)/cmp.Or(last-first, 0.001)))
	return float32((slowed/r.Factor + 1 - slowed) / float64(period))
}

func (r rope) yarnScale() float64 {
	scale := func(magnitude float64) float64 { return 1 + 0.1*magnitude*math.Log(max(r.Factor, 1)) }
	if r.Magnitude != 0 && r.Magnitudes != 0 {
		return scale(r.Magnitude) / scale(r.Magnitudes)
	}
	return scale(1)
}
