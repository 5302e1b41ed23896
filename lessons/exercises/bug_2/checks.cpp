#include "lessons/exercises/harness/layer.hpp"

static Var layer(const Var& x, const MoE& parts) {
  return biased_layer(x, parts.router->gate, parts.router->bias, parts.experts);
}

TEST_CASE("it is your own work") { forbid({"Router", "MoE"}); }

TEST_CASE("it trains") { expect_training(layer, small_moe(2, Score::sigmoid)); }

TEST_CASE("it is right once balancing has begun") {
  given(
      "scores (0.5, 0.4, 0.1), the bias (0, 0, 0.35), and experts that answer (1, 0, 0), "
      "(0, 1, 0) and (0, 0, 1)");
  const MoE parts = transparent_moe(3);
  parts.router->bias.set(tensor({0, 0, 0.35}));
  const Var logits = constant(tensor({{0, std::log(4. / 6), std::log(1. / 9)}}));
  expect("the output", layer(logits, parts), {{5. / 6, 0, 1. / 6}},
         {{{{10. / 19, 0, 9. / 19}}, "The right experts were chosen, but look at their weights."},
          {{{5. / 9, 4. / 9, 0}}, "The bias no longer sways the choice."},
          {{{0.5, 0, 0.1}}, "The weights no longer add up to 1."}});
}

TEST_CASE("it agrees with the library, at the bias (0.3, -0.2, 0, 0.1)") {
  MoE parts = small_moe(2, Score::sigmoid);
  parts.router->bias.set(tensor({0.3, -0.2, 0, 0.1}));
  expect_same_as_library(layer, parts);
}
