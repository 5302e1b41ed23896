// Top-k routing: choose each token's experts, and weight them
//
// logits is [tokens, experts]. Return two tables of shape [tokens, k]:
//
//   chosen   the k experts with the largest logits, best first. Ties go to the lower expert.
//   weights  with p = softmax(logits):  p[chosen] / sum of p[chosen]   if k > 1
//                                       p[chosen]                      if k = 1
//
// At k = 1 the division would make every weight 1, and the router would get no gradient. A logit
// may be -inf. The choice has no gradient, but the weights must, so build them from ops on Vars.
//
// Source: Shazeer et al. 2017, section 2.1; for k = 1, Fedus et al. 2021 (Switch Transformer).
// Useful: softmax(v), gather(v, chosen), sum(v, axis), chosen(t, i), and anything in <algorithm>.
// Off limits: the library's top_k and Router.
#include "lessons/exercises/answer.hpp"

std::pair<IndexTable, Var> my_top_k(const Var& logits, size_t k) {
  IndexTable chosen({rows(logits.value()), k}, 0);
  // TODO: fill `chosen` from logits.value().

  const Var weights = constant(zeros({rows(logits.value()), k}));  // TODO
  return {chosen, weights};
}
