// The two steps are one operation, along the rows and then along the columns. The old beta enters
// only through alpha.
#include "lessons/exercises/answer.hpp"

// The value that has n others above it.
static Scalar after_best(size_t n, std::vector<Scalar> values) {
  std::ranges::nth_element(values, values.begin() + n, std::greater{});
  return values[n];
}

Tensor next_beta(const Tensor& z, const Tensor& beta, size_t k) {
  const size_t T = rows(z), E = cols(z), q = T * k / E;
  std::vector<Scalar> alpha(T), over_experts(E), over_tokens(T);
  for (size_t t = 0; t < T; ++t) {
    for (size_t e = 0; e < E; ++e) over_experts[e] = z(t, e) - beta(e);
    alpha[t] = after_best(k, over_experts);
  }

  Tensor next = zeros({E});
  Scalar centre = 0;
  for (size_t e = 0; e < E; ++e) {
    for (size_t t = 0; t < T; ++t) over_tokens[t] = z(t, e) - alpha[t];
    next(e) = after_best(q, over_tokens);
    centre += next(e) / Scalar(E);
  }
  for (size_t e = 0; e < E; ++e) next(e) -= centre;
  return next;
}
