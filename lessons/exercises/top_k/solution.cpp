// A stable sort leaves tied experts in their order. Dividing the chosen probabilities by their sum
// is the same as a softmax over the chosen logits.
#include "lessons/exercises/answer.hpp"

std::pair<IndexTable, Var> my_top_k(const Var& logits, size_t k) {
  const Tensor& z = logits.value();
  IndexTable chosen({rows(z), k}, 0);
  for (size_t t = 0; t < rows(z); ++t) {
    Indices order(cols(z));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) { return z(t, a) > z(t, b); });
    for (size_t i = 0; i < k; ++i) chosen(t, i) = order[i];
  }
  return {chosen, k > 1 ? softmax(gather(logits, chosen)) : gather(softmax(logits), chosen)};
}
