// Find the bug: a top-1 layer
//
// This layer trains, and its loss falls. It has one fault. Find it, and mend it with a small
// change. It should be the Switch Transformer's layer. For each token x, with p = softmax(gate(x))
// and e the expert with the largest p,
//
//   y = p_e expert_e(x)
//
// Source: Fedus et al. 2021, section 2.1.
// Useful: fmt::print("{}\n", v.value()) shows the numbers in v, under the check that fails.
// Off limits: the library's Router and MoE.
#include "lessons/exercises/answer.hpp"

Var top_1_layer(const Var& x, const Linear& gate, const Experts& experts) {
  const Var logits = gate(x);
  const IndexTable chosen = top_k(logits.value(), 1);
  const Var weight = softmax(gather(logits, chosen));

  Routing routing{.weight = weight};
  for (size_t t = 0; t < rows(x.value()); ++t) {
    routing.token.push_back(t);
    routing.expert.push_back(chosen(t, 0));
  }
  return loop_over_experts(x, routing, experts);
}
