#include "tests/moe/support.hpp"

TEST_CASE("at k = 1 the task alone gives the router a real gradient") {
  MoE moe({.width = 8, .hidden = 8, .n_experts = 4, .top_k = 1}, Rng(0));
  results_of(moe, random_parameter({16, 8}), EACH_DISPATCH);
  CHECK(grad_norm(moe.router->parameters()) > 0.1);
}

TEST_CASE("a token gives the same output alone and in a batch") {
  MoE moe({.width = 8, .hidden = 8, .n_experts = 4, .top_k = GENERATE(1U, 2U)}, Rng(0));
  moe.dispatch = EACH_DISPATCH;
  const Var both = random_parameter({2, 8});
  CHECK_CLOSE(moe(gather_rows(both, {1}), Mode::train).y.value(),
              gather_rows(moe(both, Mode::train).y, {1}).value());
}

TEST_CASE("at k = 1 the weight is the raw probability") {
  CHECK_THAT(route_logits({{std::log(Scalar(3)), 0}}, 1).weight.item(), WithinRel(0.75, tolerance));
}

TEST_CASE("renormalising can be turned off") {
  const Router router({.width = 1, .n_experts = 4, .top_k = 2, .renormalise = false}, Rng(0));
  CHECK_CLOSE(router.route(constant(zeros({1, 4}))).weight.value(), full({2, 1}, 0.25));
}

TEST_CASE("ties go to the lower experts, and none is chosen twice") {
  CHECK(route_logits(zeros({1, 5}), 2).expert == Indices{0, 1});
  const Routing routing = route_logits({{-infinity, -infinity, 0, -infinity}}, 3);
  CHECK(routing.expert == Indices{2, 0, 1});
  CHECK_CLOSE(reshape(routing.weight, {3}).value(), Tensor{1, 0, 0});
}

TEST_CASE("a NaN among the logits is an error that says where") {
  CHECK_ERROR(route_logits({{0, 0, 0}, {0, 0, not_a_number}}, 1),
              "router logits [token, expert]: NaN in row 1, column 2");
}

TEST_CASE("the bias sways the choice, and not the weights") {
  const Score score = GENERATE(Score::softmax, Score::sigmoid);
  const Router router({1, 3, 2, score}, Rng(0));
  router.bias.set({0, 0, 0.35F});
  const Var s = constant(Tensor{{5, 4, 1}}) / 10;
  const Routing routing = router.route(score == Score::softmax ? log(s) : log(s / (1 - s)));
  CHECK(routing.expert == Indices{0, 2});
  CHECK_CLOSE(reshape(6 * routing.weight, {2}).value(), Tensor{5, 1});
}

TEST_CASE("tiny sigmoid scores still renormalise exactly") {
  const Routing routing =
      route_logits(full({1, 8}, GENERATE(Scalar(-50), Scalar(-200))), 8, Score::sigmoid);
  CHECK_CLOSE(routing.weight.value(), full({8, 1}, 0.125));
  CHECK_THAT(aux_loss(routing).item(), WithinRel(1, tolerance));
}

TEST_CASE("k must be from 1 to the number of experts") {
  CHECK_ERROR(route_logits(zeros({1, 4}), 5), "from 1 to the number of experts, 4, not 5");
  CHECK_ERROR(route_logits(zeros({1, 4}), 0), "not 0");
}
