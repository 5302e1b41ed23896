// Upcycling: turn a trained dense model into an MoE
//
// For k >= 2 a token's weights w_e add up to 1. So if every expert is a copy of the dense layer,
//
//   sum_e w_e expert_e(x) = dense(x)
//
// whatever the router does. Return a model that gives the same logits as `dense`. Leave its routers
// random: they are what makes the experts grow apart in training. For that, no two experts may
// share a tensor, and training the new model must leave `dense` as it was.
//
// Source: Komatsuzaki et al. 2023, "Sparse Upcycling".
// Useful: ModernTransformer and Block in moe/model/transformer.hpp, and MoE in moe/layer.hpp. Any
// module's tensors() lists (name, Var) pairs in a fixed order. v.set(tensor) gives v new values.
#include "lessons/exercises/answer.hpp"

ModernTransformer upcycle(const ModernTransformer& dense, size_t n_experts, size_t k) {
  ModernConfig config = dense.config;
  config.n_experts = n_experts;
  config.moe_top_k = k;
  ModernTransformer sparse(config);  // all its weights are random
  // TODO
  return sparse;
}
