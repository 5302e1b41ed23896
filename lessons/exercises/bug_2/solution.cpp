// The bias went into the weights as well as the choice. It starts at 0, so a fresh layer looks
// right. Later it bends the output, which is the interference that this method exists to avoid.
#include "lessons/exercises/answer.hpp"

Var biased_layer(const Var& x, const Linear& gate, const Var& bias, const Experts& experts) {
  const Var scores = sigmoid(gate(x));
  const IndexTable chosen = top_k((scores + bias).value(), 2);
  const Var picked = gather(scores, chosen);

  Routing routing{.weight = reshape(picked / sum(picked, 1), {chosen.size(), 1})};
  for (size_t slot = 0; slot < chosen.size(); ++slot) {
    routing.token.push_back(slot / 2);
    routing.expert.push_back(chosen(slot / 2, slot % 2));
  }
  return loop_over_experts(x, routing, experts);
}
