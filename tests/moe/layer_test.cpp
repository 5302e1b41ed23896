#include "tests/moe/support.hpp"

TEST_CASE("the layer is the weighted sum of the chosen experts, plus the shared one") {
  MoE moe({.width = 5, .hidden = 3, .n_experts = 4, .top_k = 2, .n_shared_experts = 2}, Rng(0));
  const Var x = random_parameter({7, 5});
  const auto [y, routing] = moe(x, Mode::train);
  Tensor expected = (*moe.shared)(x).value();
  for (size_t slot = 0; slot < routing.token.size(); ++slot) {
    const Var answer = (*moe.experts[routing.expert[slot]])(x);
    const size_t t = routing.token[slot];
    add_to(row(expected, t), row(answer.value(), t), routing.weight.value().flat(slot));
  }
  CHECK_CLOSE(y.value(), expected);
  CHECK(std::reduce(moe.tokens_per_expert.begin(), moe.tokens_per_expert.end()) == 7 * 2);
  CHECK(moe.shared->num_params() == 2 * moe.experts[0]->num_params());
}

TEST_CASE("the layer and its auxiliary loss pass gradcheck") {
  MoE moe({.width = 4,
           .hidden = 3,
           .n_experts = 4,
           .top_k = GENERATE(1U, 2U),
           .n_shared_experts = 1,
           .score = GENERATE(Score::softmax, Score::sigmoid)},
          Rng(0));
  moe.dispatch = EACH_DISPATCH;
  const Var x = random_parameter({7, 4});
  CHECK(gradcheck([&] { return moe(x, Mode::train).y; }, with_input(moe, x)));
  CHECK(gradcheck([&] { return aux_loss(moe(x, Mode::train).routing); }, with_input(moe, x)));
  CHECK(grad_norm(moe.router->parameters()) > 1e-3);
  CHECK_FALSE(moe.router->bias.has_grad());
}

TEST_CASE("the loop runs any expert, and grouped says that it cannot") {
  MoE moe({.width = 4, .hidden = 3, .n_experts = 2, .top_k = 2}, Rng(0));
  moe.experts[1] = std::make_shared<Linear>(4, 4, Rng(1));
  const Var x = random_parameter({3, 4});
  CHECK(gradcheck([&] { return moe(x, Mode::train).y; }, with_input(moe, x)));
  moe.dispatch = grouped_experts;
  CHECK_ERROR(moe(x, Mode::train), "expert 1 is not a FeedForward");
}
