#include "moe/model/accounting.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

ModelSize model_size(const ModernConfig& config) {
  config.validate();
  const size_t d = config.n_embed, blocks = config.n_blocks, head_size = d / config.n_head;
  const size_t expert = 3 * d * config.hidden();  // gate, up and down
  const bool dense = config.n_experts == 0;
  return {
      .embeddings = config.vocab_size * d,
      .attention = blocks * 2 * d * (d + config.kv_heads() * head_size),  // q and o, k and v
      .norms = blocks * 2 * (d + head_size) + d,
      .routers = blocks * config.n_experts * d,
      .routed_experts = blocks * config.n_experts * expert,
      .dense = blocks * (dense ? 1 : config.n_shared_experts) * expert,
      .skipped = dense ? 0 : blocks * (config.n_experts - config.moe_top_k) * expert,
      .attention_flops = 12 * blocks * config.context_length * d,
  };
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
