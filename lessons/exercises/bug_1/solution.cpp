// The softmax came after the gather, so it saw one logit and always gave 1. The experts still
// learnt, but the router got no gradient and stayed random. The softmax must see all the experts.
#include "lessons/exercises/answer.hpp"

Var top_1_layer(const Var& x, const Linear& gate, const Experts& experts) {
  const Var logits = gate(x);
  const IndexTable chosen = top_k(logits.value(), 1);
  const Var weight = gather(softmax(logits), chosen);

  Routing routing{.weight = weight};
  for (size_t t = 0; t < rows(x.value()); ++t) {
    routing.token.push_back(t);
    routing.expert.push_back(chosen(t, 0));
  }
  return loop_over_experts(x, routing, experts);
}
