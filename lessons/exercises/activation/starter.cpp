// A new activation: GELU, forward and backward
//
// Write GELU as one op on the tape. For each element,
//
//   y = x Phi(x),   where Phi(x) = (1 + erf(x / sqrt 2)) / 2
//
// is the chance that a standard normal number is below x. Its derivative is the bell curve,
// Phi'(x) = exp(-x^2 / 2) / sqrt(2 pi). Work out dy/dx from these.
//
// Source: Hendrycks and Gimpel 2016, "Gaussian Error Linear Units".
// Useful: t.size() and t.flat(i) reach every element of a Tensor of any shape; std::erf, std::exp,
// std::sqrt and std::numbers::pi. A Scalar is a double here.
#include "lessons/exercises/answer.hpp"

Var my_gelu(const Var& x) {
  Tensor y = zeros(x.shape());
  // TODO: fill y from x.value().

  // The tape calls this lambda later, with dy = d loss / d y.
  return record("my_gelu", {x}, std::move(y), [x](const Tensor& dy) {
    Tensor dx = zeros(dy.shape());
    // TODO: fill dx with d loss / d x.
    x.add_grad(std::move(dx));
  });
}
