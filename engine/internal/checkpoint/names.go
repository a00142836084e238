package checkpoint

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"beastdb/engine/internal/safetensors"
)

var (
	visionName = regexp.MustCompile(`^(model\.)?(vision_tower|multi_modal_projector)\.`)
	textPrefix = regexp.MustCompile(`^(model\.)?language_model\.(model\.)?`)
)

// plainly gives a stored tensor under the names that a text-only checkpoint has on the hub, so that
// every way to save a model gives one id. What serves only images is left out.
func plainly(t safetensors.Tensor) map[string]safetensors.Tensor {
	name := strings.TrimPrefix(t.Name, peftPrefix)
	if visionName.MatchString(name) {
		return nil
	}
	if strings.HasSuffix(name, "language_model."+headName) {
		name = headName
	}
	name = textPrefix.ReplaceAllString(name, "model.")
	prefix, module, isExperts := strings.Cut(name, ".experts.")
	modules := map[string][]string{"gate_up_proj": {"gate_proj", "up_proj"}, "down_proj": {"down_proj"}}[module]
	if !isExperts || modules == nil || len(t.Shape) != 3 || t.Shape[0] < 1 || t.Shape[0] > maxExperts {
		return map[string]safetensors.Tensor{name: t}
	}
	// transformers 5 can save all of a block's experts as one array.
	split, count := map[string]safetensors.Tensor{}, t.Shape[0]*len(modules)
	size := t.Data.Size() / int64(count)
	for i := range count {
		part := t
		part.Shape, part.Data = []int{t.Shape[1] / len(modules), t.Shape[2]}, io.NewSectionReader(t.Data, int64(i)*size, size)
		split[fmt.Sprintf("%s.experts.%d.%s.weight", prefix, i/len(modules), modules[i%len(modules)])] = part
	}
	return split
}
