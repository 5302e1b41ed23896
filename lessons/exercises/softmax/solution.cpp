// Subtracting a row's largest logit cancels in the ratio, and keeps every exponent at or below 0.
// The backward's sum comes to dz_j = p_j (dp_j - sum_i p_i dp_i).
#include "lessons/exercises/answer.hpp"

Var my_softmax(const Var& z) {
  Tensor y = z.value();
  for (size_t t = 0; t < rows(y); ++t) {
    Scalar top = y(t, 0), total = 0;
    for (size_t j = 0; j < cols(y); ++j) top = std::max(top, y(t, j));
    for (size_t j = 0; j < cols(y); ++j) total += y(t, j) = std::exp(y(t, j) - top);
    for (size_t j = 0; j < cols(y); ++j) y(t, j) /= total;
  }

  return record("my_softmax", {z}, std::move(y), [z](const Tensor& dp, const Tensor& p) {
    Tensor dz = zeros(p.shape());
    for (size_t t = 0; t < rows(p); ++t) {
      Scalar average = 0;
      for (size_t i = 0; i < cols(p); ++i) average += p(t, i) * dp(t, i);
      for (size_t j = 0; j < cols(p); ++j) dz(t, j) = p(t, j) * (dp(t, j) - average);
    }
    z.add_grad(std::move(dz));
  });
}
