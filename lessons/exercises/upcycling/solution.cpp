// Assigning a Var copies only the handle, so the two would share their numbers. set() copies them.
#include "lessons/exercises/answer.hpp"

static void copy_values(const Module& from, const Module& to) {
  const NamedVars sources = from.tensors(), targets = to.tensors();
  for (size_t i = 0; i < sources.size(); ++i) targets[i].second.set(sources[i].second.value());
}

ModernTransformer upcycle(const ModernTransformer& dense, size_t n_experts, size_t k) {
  ModernConfig config = dense.config;
  config.n_experts = n_experts;
  config.moe_top_k = k;
  ModernTransformer sparse(config);

  copy_values(dense.embedding, sparse.embedding);
  copy_values(dense.final_norm, sparse.final_norm);
  for (size_t i = 0; i < dense.blocks.size(); ++i) {
    const Block& from = dense.blocks[i];
    Block& to = sparse.blocks[i];
    copy_values(from.attention_norm, to.attention_norm);
    copy_values(from.attention, to.attention);
    copy_values(from.feed_forward_norm, to.feed_forward_norm);
    for (auto& expert : to.moe->experts) copy_values(*from.dense, *expert);
  }
  return sparse;
}
