#include "tests/support.hpp"

TEST_CASE("row loops equal plain loops at every length, and stay within the row") {
  for (size_t n = 0; n <= 3 * Pack::size; ++n) {
    CAPTURE(n);
    const Tensor x = Rng(n).uniform({n}, -3, -1);
    Tensor y = full({n + 1}, 7), expected = y;
    double squares = 0;
    Scalar top = -infinity;
    for (size_t i = 0; i < n; ++i) {
      expected(i) += std::exp(x(i));
      squares += x(i) * x(i);
      top = std::max(top, x(i));
    }
    each(n, [&](auto j) { flat(y)[j] += exp(flat(x)[j]); });
    CHECK_CLOSE(y, expected);
    CHECK_THAT(dot(flat(x), flat(x)), WithinRel(squares, tolerance));
    CHECK(sum_over(n, [](auto) { return Pack(1); }) == Scalar(n));
    CHECK(largest(flat(x)) == top);
  }
}

TEST_CASE("equal logits get equal probabilities, in a row's tail too") {
  Tensor logits = full({1, Pack::size + 3}, Scalar(0.37));
  logits(0, 0) = 1;
  const Tensor p = softmax(constant(logits)).value();
  for (size_t i = 2; i < p.size(); ++i) CHECK(p(0, i) == p(0, 1));
}

TEST_CASE("a long sum keeps its accuracy") {
  CHECK_THAT(mean(constant(full({3'000'000}, Scalar(0.1)))).item(), WithinRel(0.1, 2e-5));
}

TEST_CASE("log_softmax is exact at extreme logits (case: 1000, 0, -inf)") {
  const Var z = parameter({{1000, 0, -infinity}});
  Tape tape;
  const Var y = log_softmax(z);
  CHECK_CLOSE(y.value(), Tensor{{0, -1000, -infinity}}, 0);
  tape.backward(sum(gather(y, {{1}})));
  CHECK_CLOSE(z.grad(), Tensor{{-1, 1, 0}});
}

TEST_CASE("repeat_to and sum_to equal xtensor's broadcasting") {
  const Shape large{2, 3, 4, 5};
  const Shape small = GENERATE(Shape{}, Shape{5}, Shape{4, 1}, Shape{3, 1, 5}, Shape{2, 1, 4, 1});
  const Tensor x = Rng(1).normal(small), y = Rng(2).normal(large);
  const Tensor repeated = repeat_to(x, large), summed = sum_to(y, small);
  CHECK_CLOSE(repeated, x + zeros(large), 0);
  // They are each other's transpose: <repeat(x), y> = <x, sum(y)>.
  CHECK_THAT(dot(flat(repeated), flat(y)), WithinAbs(dot(flat(x), flat(summed)), 10 * tolerance));
}
