#include "lessons/exercises/harness/layer.hpp"

static Var layer(const Var& x, const MoE& parts) {
  return top_2_layer(x, parts.router->gate, parts.experts);
}

TEST_CASE("it is your own work") {
  forbid({"Router", "MoE", "loop_over_experts", "grouped_experts"});
}

TEST_CASE("it trains") { expect_training(layer, small_moe(2)); }

TEST_CASE("a layer before it would train too") {
  given("x = ((1)), logits of 0, two experts that multiply by 2 and by 10, and dy = ((1))");
  MoE parts({.width = 1, .hidden = 1, .n_experts = 2, .top_k = 2}, Rng(0));
  parts.router->gate.weight.set(zeros({2, 1}));
  for (size_t e = 0; e < 2; ++e) {
    const auto expert = std::make_shared<Linear>(1, 1, Rng(0));
    expert->weight.set(column(e == 0 ? 2 : 10));
    parts.experts[e] = expert;
  }
  const Var x = parameter(column(1));
  expect("the output", layer(x, parts), column(6));
  const std::string partial = "Only a part of the gradient came back.";
  expect(
      "dx", gradient([&] { return layer(x, parts); }, x, column(1)), column(6),
      {{column(5), partial},
       {column(1), partial},
       {column(3), "That is the mean of the experts' gradients. The weights already halve them."},
       {column(10), "That is twice one expert's part. The two parts differ."}});
}

TEST_CASE("it agrees with the library") {
  MoE parts = small_moe(2);
  expect_same_as_library(layer, parts);
}
