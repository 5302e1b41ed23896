// Find the bug: a layer with a dispatch of its own
//
// This layer trains, and its outputs are right. It has one fault. Find it, and mend it with a small
// change. It should be Mixtral's layer. For each token x, the two experts with the largest logits
// gate(x) are chosen, w is the softmax of those two logits, and
//
//   y = sum over the chosen e of w_e expert_e(x)
//
// Source: Jiang et al. 2024, "Mixtral of Experts", section 2.1.
// Off limits: the library's Router, MoE, loop_over_experts and grouped_experts.
#include "lessons/exercises/answer.hpp"

// Row s of the result is the token of slot s.
static Var spread(const Var& x, const Indices& token) {
  return record("spread", {x}, take_rows(x.value(), token), [x, token](const Tensor& dy) {
    Tensor dx = zeros(x.shape());
    for (size_t s = 0; s < token.size(); ++s)
      for (size_t j = 0; j < cols(dx); ++j) dx(token[s], j) = dy(s, j);
    x.add_grad(std::move(dx));
  });
}

Var top_2_layer(const Var& x, const Linear& gate, const Experts& experts) {
  const Var logits = gate(x);
  const IndexTable chosen = top_k(logits.value(), 2);
  const Var weights = reshape(softmax(gather(logits, chosen)), {chosen.size(), 1});

  Indices token;
  std::vector<Indices> slots(experts.size()), tokens(experts.size());
  for (size_t s = 0; s < chosen.size(); ++s) {
    token.push_back(s / 2);
    slots[chosen(s / 2, s % 2)].push_back(s);
    tokens[chosen(s / 2, s % 2)].push_back(s / 2);
  }

  const Var inputs = spread(x, token);
  std::vector<Var> answers(experts.size());
  for (size_t e = 0; e < experts.size(); ++e)
    answers[e] = gather_rows(weights, slots[e]) * (*experts[e])(gather_rows(inputs, slots[e]));
  return scatter_add(answers, tokens, x.shape());
}
