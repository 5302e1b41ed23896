#include "tests/support.hpp"

TEST_CASE("SGD steps against the clipped gradient, and clears it") {
  const Var a = parameter({1, 1}), b = parameter(1);
  const NamedVars parameters{{"a", a}, {"b", b}};
  a.add_grad({3, 0});
  b.add_grad(4);
  CHECK(grad_norm(parameters) == 5);
  CHECK(clip_scale(5, 10) == 1);
  Sgd(parameters).step(0.5, clip_scale(5, 1));
  CHECK_CLOSE(a.value(), Tensor{0.7, 1}, 1e-6);
  CHECK(grad_norm(parameters) == 0);
}

TEST_CASE("AdamW equals the paper's algorithm, and decays only matrices") {
  const Shape shape = GENERATE(Shape{7}, Shape{101, 203});
  const Var w = random_parameter(shape);
  AdamW optimiser({{"w", w}});
  Tensor expected = w.value(), m = zeros(shape), v = zeros(shape);
  for (int step = 1; step <= 4; ++step) {
    const Tensor gradient = step == 3 ? zeros(shape) : Rng(step).normal(shape);
    if (step != 3) w.add_grad(gradient);  // no gradient counts as zeros
    optimiser.step(0.01, 0.5);
    for (size_t i = 0; i < m.size(); ++i) {
      const double g = 0.5 * gradient.flat(i);
      m.flat(i) = 0.9 * m.flat(i) + 0.1 * g;
      v.flat(i) = 0.99 * v.flat(i) + 0.01 * g * g;
      const double mean = m.flat(i) / (1 - std::pow(0.9, step)),
                   square = v.flat(i) / (1 - std::pow(0.99, step));
      expected.flat(i) -= 0.01 * (mean / (std::sqrt(square) + 1e-8) +
                                  (shape.size() == 2 ? 0.1 : 0) * expected.flat(i));
    }
    CHECK_CLOSE(w.value(), expected);
  }
}
