#include "lessons/exercises/harness/layer.hpp"

static Var layer(const Var& x, const MoE& parts) {
  return top_1_layer(x, parts.router->gate, parts.experts);
}

TEST_CASE("it is your own work") { forbid({"Router", "MoE"}); }

TEST_CASE("it trains") { expect_training(layer, small_moe(1)); }

TEST_CASE("every part of it learns") {
  given("7 random tokens, and the sum of the outputs as the loss");
  const MoE parts = small_moe(1);
  const Var x = random_parameter({7, 3});
  gradient([&] { return layer(x, parts); }, x, full({7, 3}, 1));
  const double norm = grad_norm(parts.router->parameters());
  expect_that(norm > 1e-4, "the gradient of the gate's matrix has length " + show(norm) +
                               ", but should be far from 0. The router cannot learn.");
}

TEST_CASE("the chosen expert has the right weight") {
  given("logits ((ln 3, 0)), and experts that answer (1, 0) and (0, 1)");
  expect("the output", layer(constant(tensor({{std::log(3), 0}})), transparent_moe(2)), {{0.75, 0}},
         {{{{std::log(3), 0}}, "The weight is the logit, not the probability."},
          {{{1, 0}}, "One token alone gets the weight 1. What was it divided by?"}});
}

TEST_CASE("it agrees with the library") {
  MoE parts = small_moe(1);
  expect_same_as_library(layer, parts);
}
