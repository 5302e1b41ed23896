// Padding has to leave both halves of the loss: the counts behind f, and the rows behind P.
#include "lessons/exercises/answer.hpp"

Var masked_aux_loss(const Routing& routing, const std::vector<bool>& is_real) {
  Indices real_tokens;
  for (size_t t = 0; t < is_real.size(); ++t)
    if (is_real[t]) real_tokens.push_back(t);
  if (real_tokens.empty()) return 0;

  Counts counts(routing.counts.size());
  for (size_t slot = 0; slot < routing.token.size(); ++slot)
    if (is_real[routing.token[slot]]) ++counts[routing.expert[slot]];

  const Var probabilities = gather_rows(routing.probabilities, real_tokens);
  return aux_loss({.probabilities = probabilities, .counts = counts});
}
