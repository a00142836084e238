// The real kernels, compiled for the host. The compiler's sanitizers call memory.cpp on each access.
#include <cmath>
#include <utility>

#include "standin.h"

#define __global__
#define __device__
#define __launch_bounds__(threads)
// Blocks run one at a time.
#define __shared__ static

namespace {

using std::isfinite;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

int min(int a, int b) { return a < b ? a : b; }
int max(int a, int b) { return a > b ? a : b; }
float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
float __fmul_rn(float a, float b) { return a * b; }
#define __expf expf

void __syncthreads() { standin::barrier(); }

void wholeWarp(unsigned mask) {
  if (mask != 0xffffffff) standin::fault("only operations of a whole warp are emulated");
}

bool __any_sync(unsigned mask, bool vote) {
  wholeWarp(mask);
  return standin::any(vote);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  wholeWarp(mask);
  return __builtin_bit_cast(T, Bits(standin::shuffleXor(__builtin_bit_cast(Bits, value), distance)));
}

// What device/hardware.cuh provides.

using Half = unsigned short;

float widenFP16(Half bits) { return _cvtsh_ss(bits); }

Half narrow(float value) {
  if (std::isnan(value)) return 0x7fff;
  if (!BF16) return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT);
  unsigned bits = __float_as_uint(value);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void multiplyTiles(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  standin::multiplyTiles(c, a, b0, b1, BF16);
}

#include "kernels.cu"

template <typename T>
T unpack(uint64_t word) {
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

template <auto function>
struct Entry;

template <typename... Parameters, void (*function)(Parameters...)>
struct Entry<function> {
  template <size_t... i>
  static void call(const uint64_t *arguments, std::index_sequence<i...>) {
    function(unpack<Parameters>(arguments[i])...);
  }
  static void run(const uint64_t *arguments) { call(arguments, std::index_sequence_for<Parameters...>()); }
  static constexpr size_t sizes[] = {sizeof(Parameters)...};
  static constexpr standin::Kernel kernel = {sizeof...(Parameters), sizes, run};
};

#if BF16
#define ENTRY(name) {#name "_bf16", &Entry<name##_bf16>::kernel}
#define FIND findBF16
#else
#define ENTRY(name) {#name "_fp16", &Entry<name##_fp16>::kernel}
#define FIND findFP16
#endif

constexpr struct {
  const char *name;
  const standin::Kernel *kernel;
} entries[] = {
    ENTRY(attend64), ENTRY(attend128), ENTRY(attend256), ENTRY(convert),  ENTRY(copyFloats), ENTRY(copyHalves),
    ENTRY(copyPages), ENTRY(embed),    ENTRY(gate),      ENTRY(residual), ENTRY(rotate),     ENTRY(sample),
    ENTRY(accumulate), ENTRY(blend),   ENTRY(normalise),
};

}  // namespace

__attribute__((no_sanitize("kernel-address"))) const standin::Kernel *standin::FIND(const char *name) {
  for (auto &entry : entries) {
    if (__builtin_strcmp(name, entry.name) == 0) return entry.kernel;
  }
  return nullptr;
}
