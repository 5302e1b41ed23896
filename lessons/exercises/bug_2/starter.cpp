// Find the bug: a layer with a balancing bias
//
// This layer trains, and passes a gradient check. It has one fault. Find it, and mend it with a
// small change. It should be DeepSeek-V3's routing at k = 2. For each token x, with scores
// s = sigmoid(gate(x)), the two experts with the largest s + bias are chosen, and
//
//   y = sum over the chosen e of (s_e / sum of the chosen s) expert_e(x)
//
// Source: DeepSeek-AI 2024, "DeepSeek-V3 Technical Report", section 2.1.2.
// Useful: fmt::print("{}\n", v.value()) shows the numbers in v, under the check that fails.
// Off limits: the library's Router and MoE.
#include "lessons/exercises/answer.hpp"

Var biased_layer(const Var& x, const Linear& gate, const Var& bias, const Experts& experts) {
  const Var scores = sigmoid(gate(x)) + bias;
  const IndexTable chosen = top_k(scores.value(), 2);
  const Var picked = gather(scores, chosen);

  Routing routing{.weight = reshape(picked / sum(picked, 1), {chosen.size(), 1})};
  for (size_t slot = 0; slot < chosen.size(); ++slot) {
    routing.token.push_back(slot / 2);
    routing.expert.push_back(chosen(slot / 2, slot % 2));
  }
  return loop_over_experts(x, routing, experts);
}
