// By the product rule, d(x Phi)/dx = Phi + x Phi'. The chain rule multiplies that by dy.
#include "lessons/exercises/answer.hpp"

static Scalar below(Scalar x) { return (1 + std::erf(x / std::sqrt(2.0))) / 2; }
static Scalar bell(Scalar x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }

Var my_gelu(const Var& x) {
  Tensor y = x.value();
  for (size_t i = 0; i < y.size(); ++i) y.flat(i) *= below(y.flat(i));

  return record("my_gelu", {x}, std::move(y), [x](const Tensor& dy) {
    Tensor dx = zeros(dy.shape());
    for (size_t i = 0; i < dx.size(); ++i) {
      const Scalar v = x.value().flat(i);
      dx.flat(i) = dy.flat(i) * (below(v) + v * bell(v));
    }
    x.add_grad(std::move(dx));
  });
}
