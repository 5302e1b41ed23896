// f is plain numbers, because counting has no gradient. P is made with ops, so it is on the tape.
#include "lessons/exercises/answer.hpp"

Var my_aux_loss(const Routing& routing) {
  const size_t n_experts = routing.counts.size(), slots = routing.expert.size();
  Tensor f = zeros({1, n_experts});
  for (size_t e = 0; e < n_experts; ++e) f(0, e) = Scalar(routing.counts[e]) / Scalar(slots);
  const Var P = mean(routing.probabilities, 0);
  return double(n_experts) * sum(constant(f) * P);
}
