#include "lessons/exercises/harness/layer.hpp"

MoE small_moe(size_t k, Score score) {
  return {{.width = 3, .hidden = 8, .n_experts = 4, .top_k = k, .score = score}, Rng(1)};
}

MoE transparent_moe(size_t n_experts) {
  MoE moe({.width = n_experts, .hidden = 1, .n_experts = n_experts, .top_k = 1}, Rng(0));
  Tensor identity = zeros({n_experts, n_experts});
  for (size_t e = 0; e < n_experts; ++e) {
    identity(e, e) = 1;
    const auto expert = std::make_shared<Linear>(n_experts, n_experts, Rng(0), Bias::yes);
    expert->weight.set(zeros({n_experts, n_experts}));
    expert->bias->update([&](Tensor& b) { b(e) = 1; });
    moe.experts[e] = expert;
  }
  moe.router->gate.weight.set(identity);
  return moe;
}

void expect_training(const LayerFunction& layer, const MoE& parts) {
  given("100 steps of AdamW towards y = relu(x)");
  const Var x = constant(Rng(2).normal({32, 3})), target = relu(x);
  const double before = mse(layer(x, parts), target).item();
  AdamW optimiser(parts.parameters());
  for (size_t step = 0; step < 100; ++step) {
    Tape tape;
    tape.backward(mse(layer(x, parts), target));
    optimiser.step(0.02);
  }
  const double after = mse(layer(x, parts), target).item();
  expect_that(after < before / 4, "the loss goes from " + show(before) + " to " + show(after) +
                                      ", but should fall below a quarter of where it began.");
}

void expect_same_as_library(const LayerFunction& layer, MoE& parts) {
  for (const size_t tokens : {1, 7}) {
    given(fmt::format("a random x of shape [{}, 3], and 4 random experts", tokens));
    const Var x = random_parameter({tokens, 3});
    expect("the output", layer(x, parts), parts(x, Mode::eval).y);
    NamedVars inputs = parts.parameters();
    inputs.emplace_back("x", x);
    expect_gradcheck([&] { return layer(x, parts); }, inputs);
  }
}
