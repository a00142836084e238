package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"beastdb/kernels"
)

// Tensors are hashed in pieces of this size, side by side. It is part of every id.
const pieceBytes = 16 << 20

type digest = [sha256.Size]byte

// Identify checks that the shards hold just the tensors that c needs, and hashes them with the
// config's description. How they are ordered or spread over files does not enter the hash.
func (s *Shards) Identify(ctx context.Context, c Config, description string) (string, error) {
	// A tied matrix may be stored under either of its names.
	if _, ok := s.tensors[embeddingName]; !ok && c.Tied && s.tensors[headName].Data != nil {
		s.tensors[embeddingName] = s.tensors[headName]
		delete(s.tensors, headName)
	}
	used := map[string]kernels.Tensor{}
	lookup := func(name string, shape ...int) (t kernels.Tensor, err error) {
		used[name], err = s.Tensor(name, shape...)
		return used[name], err
	}
	if _, err := Assemble(c, lookup); err != nil {
		return "", err
	}
	_, spareHead := s.tensors[headName]
	spareHead = spareHead && c.Tied
	if spareHead {
		if _, err := lookup(headName, c.Vocabulary, c.Width); err != nil {
			return "", err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.tensors)) {
		// Old checkpoints store the RoPE frequencies, which transformers also recomputes.
		if _, ok := used[name]; !ok && !strings.HasSuffix(name, "rotary_emb.inv_freq") {
			return "", fmt.Errorf("the weights hold %q, which has no place in the %s model of config.json", name, c.Family)
		}
	}

	return s.remembered(description, func() (string, error) {
		digests, err := s.hash(ctx, slices.Collect(maps.Keys(used)))
		if err != nil {
			return "", err
		}
		if spareHead {
			if !slices.Equal(digests[headName], digests[embeddingName]) {
				return "", errors.New("lm_head.weight differs from the embedding; to run with it, set tie_word_embeddings to false in config.json")
			}
			delete(used, headName)
		}
		return s.sum(description, slices.Sorted(maps.Keys(used)), digests), nil
	})
}

func (s *Shards) sum(description string, names []string, digests map[string][]digest) string {
	id := sha256.New()
	id.Write([]byte(description))
	for _, name := range names {
		fmt.Fprintf(id, "%s %s %x\n", name, s.tensors[name].Format, digests[name])
	}
	return fmt.Sprintf("%x", id.Sum(nil))
}

func (s *Shards) hash(ctx context.Context, names []string) (map[string][]digest, error) {
	digests := map[string][]digest{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		data := s.tensors[name].Data
		pieces := make([]digest, (data.Size()+pieceBytes-1)/pieceBytes)
		digests[name] = pieces
		for i := range pieces {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				hash := sha256.New()
				_, err := io.CopyBuffer(hash, io.NewSectionReader(data, int64(i)*pieceBytes, pieceBytes), make([]byte, 128<<10))
				pieces[i] = digest(hash.Sum(nil))
				return err
			})
		}
	}
	return digests, group.Wait()
}
