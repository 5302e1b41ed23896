#include "tests/moe/support.hpp"

namespace {

// Rows of probabilities, in thousandths.
double aux_of(const Tensor& rows, size_t k) {
  return aux_loss(route_probabilities(rows / Scalar(1000), k)).item();
}

}  // namespace

TEST_CASE("the auxiliary loss gives the values worked out by hand") {
  CHECK_THAT(aux_of({{900, 100}, {900, 100}}, 1), WithinRel(1.8, tolerance));
  CHECK_THAT(aux_of(full({3, 4}, 250), 2), WithinRel(1, tolerance));
  CHECK_THAT(aux_of({{600, 400}, {400, 600}}, 1), WithinRel(1, tolerance));
  CHECK_THAT(aux_of({{600, 400}, {600, 400}, {100, 900}}, 1), WithinRel(43.0 / 45, tolerance));
  CHECK(aux_of(zeros({0, 4}), 2) == 0);
}

TEST_CASE("the auxiliary loss can read about 1 in a total collapse, and MaxVio cannot") {
  const Routing routing =
      route_probabilities(repeat_to(Tensor{501, 499} / Scalar(1000), {10, 2}), 1);
  CHECK_THAT(aux_loss(routing).item(), WithinRel(1.002, tolerance));
  CHECK(max_vio(routing.counts) == 1);
  CHECK(max_vio({3, 3, 3}) == 0);
  CHECK(max_vio({0, 0}) == 0);
}

TEST_CASE("the auxiliary loss reaches the router in proportion to its coefficient") {
  MoE moe({.width = 6, .hidden = 5, .n_experts = 4, .top_k = 2}, Rng(0));
  moe.dispatch = EACH_DISPATCH;
  const Var x = constant(Rng(1).normal({9, 6}));
  const auto router_gradient = [&](double task, double coefficient) {
    moe.zero_grad();
    Tape tape;
    const auto [y, routing] = moe(x, Mode::train);
    tape.backward(task * mse(y, x) + Balancer(coefficient).penalty(routing, 9));
    return constant(moe.router->gate.weight.grad());
  };
  const Var first = router_gradient(1, 0.5) - router_gradient(1, 0);
  CHECK_CLOSE((router_gradient(1, 1) - router_gradient(1, 0.5)).value(), first.value());
  CHECK(largest(flat(first.value())) > 1e-3);

  router_gradient(0, 1);
  for (const auto& expert : moe.experts) CHECK(grad_norm(expert->parameters()) == 0);
  CHECK_FALSE(moe.router->bias.has_grad());
}

TEST_CASE("the bias moves by the rate, against the load") {
  const Var bias = constant(zeros({4}));
  update_bias(bias, {9, 4, 2, 1}, 0.25);
  CHECK_CLOSE(bias.value(), Tensor{-0.25, 0, 0.25, 0.25}, 0);
}

TEST_CASE("counts beyond float32's integers still move the biases apart") {
  const Var bias = constant(zeros({2}));
  update_bias(bias, {1 << 24, (1 << 24) + 1}, 0.5);
  CHECK_CLOSE(bias.value(), Tensor{0.5, -0.5}, 0);
}

TEST_CASE("the bias is saved, but is no parameter and does not decay") {
  MoE moe({.width = 4, .hidden = 4, .n_experts = 3, .top_k = 2}, Rng(0));
  moe.router->bias.set(full({3}, 1));
  results_of(moe, random_parameter({5, 4}), EACH_DISPATCH);
  AdamW(moe.parameters(), {.weight_decay = 0.1}).step(0.1);
  update_bias(moe.router->bias, moe.tokens_per_expert, 0);
  CHECK_CLOSE(moe.router->bias.value(), full({3}, 1), 0);
  CHECK(moe.tensors().size() == moe.parameters().size() + 1);
}
