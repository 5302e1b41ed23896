#include "lessons/exercises/harness/check.hpp"

namespace {

constexpr size_t tokens = 4000;

// Every token is x = (2), so each expert has one clean logit and one noise(x).
struct Example {
  std::shared_ptr<Router> router = make_noisy_router({1, 3, 2}, Rng(0));
  Var x = constant(full({tokens, 1}, 2)), noise_weight;

  explicit Example(double v) {
    given("a new router");
    for (const auto& [name, weight] : router->parameters())
      if (name == "noise.weight") noise_weight = weight;
    expect_that(noise_weight.needs_grad(),
                "parameters() has no \"noise.weight\", but should. The optimiser trains only what "
                "tensors() lists.");
    router->gate.weight.set(column({0.5, 0, -0.5}));
    noise_weight.set(full({3, 1}, v / 2));
    given(fmt::format("{} tokens with gate(x) = (1, 0, -1) and noise(x) = {}", tokens, v));
  }

  Routing operator()(Mode mode = Mode::train) const { return (*router)(x, mode); }
  Var added_noise(const Routing& routing) const { return routing.logits - router->gate(x); }
};

void expect_about(const std::string& what, double result, double right, double allowed,
                  const std::string& advice) {
  expect_that(
      std::abs(result - right) <= allowed,
      fmt::format("{} is {:.3g}, but should be about {:.3g}. {}", what, result, right, advice));
}

}  // namespace

TEST_CASE("in training the noise has mean 0 and the size softplus(noise(x))") {
  for (const auto& [v, softplus] : {std::pair{-1.0, 0.313262}, {2.0, 2.126928}, {1000.0, 1000.0}}) {
    const Example example(v);
    const Var noise = example.added_noise(example());
    const double size = std::sqrt(mean(noise * noise).item());
    expect_about("the noise's root mean square", size, softplus, 0.04 * softplus,
                 std::isfinite(size) ? "Multiply standard normal numbers by softplus(noise(x))."
                                     : "e^v overflows. Find softplus another way.");
    expect_about("the noise's mean", mean(noise).item(), 0, 0.05 * softplus,
                 "Every token and expert needs its own standard normal number.");
  }
}

TEST_CASE("every token, expert and call has noise of its own") {
  const Example example(0);
  const Var first = example.added_noise(example()) / std::log(2);
  const Var second = example.added_noise(example()) / std::log(2);
  const Var total = sum(first, 1);
  expect_about("the variance of a token's three epsilons added up", mean(total * total).item(), 3,
               0.4, "Experts that share a draw keep their order, so the choice never changes.");
  expect_about("the correlation between two calls", mean(first * second).item(), 0, 0.1,
               "Draw from the router's own rng, not from a copy or a new one.");
}

TEST_CASE("the noisy logits decide both the choice and the weights") {
  const Routing routing = Example(0)(), right = route(routing.logits, 2);
  expect("routing.expert", routing.expert, right.expert);
  expect("routing.weight", routing.weight, right.weight);
}

TEST_CASE("in evaluation there is no noise") {
  const Example example(0);
  expect_that(same(example(Mode::eval).logits, example.router->gate(example.x)),
              "the logits in Mode::eval are noisy, but should be (1, 0, -1). Look at the mode.");
}

TEST_CASE("both matrices get their gradients") {
  const Example example(1);
  Var noise;
  const auto logits = [&] {
    const Routing routing = example();
    noise = constant(example.added_noise(routing).value());
    return routing.logits;
  };
  given("tokens x = (2) with noise(x) = 1, and a gradient of 1 for every noisy logit");
  const Tensor result = gradient(logits, example.noise_weight, full({tokens, 3}, 1));
  const double softplus = 1.31326169, its_slope = 0.73105858, x = 2;
  expect("the gradient of noise.weight", result,
         reshape(sum(noise, 0) / softplus * its_slope * x, {3, 1}),
         {{zeros({3, 1}), "The noise's scale is off the tape. Only epsilon is a constant."}});
  expect("the gradient of gate.weight", example.router->gate.weight.grad(),
         full({3, 1}, x * tokens));
}
