#include "tests/support.hpp"

TEST_CASE("a stream depends on its seed and name alone") {
  Rng used(5);
  used.normal({100});
  CHECK(used.stream("a").uniform() == Rng(5).stream("a").uniform());
  CHECK(Rng(5).stream("a").uniform() != Rng(5).stream("b").uniform());
  CHECK(Rng(5).stream("a").uniform() != Rng(6).stream("a").uniform());
  CHECK(Rng(1).stream(2).uniform() != Rng(2).stream(1).uniform());
  CHECK(used.normal({1})(0) != used.normal({1})(0));
}

TEST_CASE("draws have the moments of their distributions") {
  const Var x = constant(Rng(0).normal({200'001}, 2));
  CHECK_THAT(mean(x).item(), WithinAbs(0, 0.02));
  CHECK_THAT(mean(x * x).item(), WithinRel(4, 0.02));
  CHECK_THAT(mean(x * x * x * x).item(), WithinRel(3 * 16, 0.05));
  const Var u = constant(Rng(0).uniform({200'001}, 1, 3));
  CHECK_THAT(mean(u).item(), WithinAbs(2, 0.01));
  CHECK_THAT(mean((u - 2) * (u - 2)).item(), WithinRel(1.0 / 3, 0.02));
}
