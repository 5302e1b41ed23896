// What the MoE tests share, among them the comparison that every dispatch must pass.
#pragma once

#include "tests/support.hpp"

inline Routing route_logits(const Tensor& logits, size_t k, Score score = Score::softmax) {
  return Router({1, cols(logits), k, score}, Rng(0)).route(constant(logits));
}

inline Routing route_probabilities(const Tensor& probabilities, size_t k) {
  return route_logits(log(constant(probabilities)).value(), k);
}

// A seeded layer and input, of any shape and kind of expert.
struct RandomLayer {
  Rng rng;
  MoeConfig config = random_config();
  MoE moe{config, rng};
  Var x = parameter(rng.normal({rng.below(6) == 0 ? rng.below(3) : rng.below(90), config.width}));

  explicit RandomLayer(std::uint64_t seed) : rng(seed) {
    shake(moe);
    if (seed % 4 == 0)
      moe.router->bias.update([](Tensor& b) { b(b.size() - 1) = 9; });         // always chosen
    if (seed % 4 == 1) moe.router->bias.update([](Tensor& b) { b(0) = -9; });  // idle
  }

  MoeConfig random_config() {
    const size_t n_experts = 1 + rng.below(9);
    const std::array ks{size_t{1}, n_experts, 1 + rng.below(n_experts)};
    return {.width = 1 + rng.below(37),
            .hidden = 1 + rng.below(37),
            .n_experts = n_experts,
            .top_k = ks[rng.below(3)],
            .n_shared_experts = rng.below(3),
            .score = Score(rng.below(2)),
            .activation = Activation(rng.below(4)),
            .expert_bias = Bias(rng.below(2))};
  }
};

// The output, and then every gradient.
inline NamedVars results_of(MoE& moe, const Var& x, const Dispatch& dispatch) {
  moe.dispatch = dispatch;
  const NamedVars inputs = with_input(moe, x);
  for (const auto& [name, input] : inputs) input.zero_grad();
  Tape tape;
  const Var y = moe(x, Mode::train).y;
  tape.backward(sum(y * constant(Rng(7).normal(y.shape()))));
  NamedVars results{{"y", y}};
  for (const auto& [name, input] : inputs)
    results.emplace_back("the gradient of " + name, constant(input.grad()));
  return results;
}

// The first thing that differs between two lists of results, or else "".
inline std::string difference(const NamedVars& a, const NamedVars& b, double allowed = tolerance) {
  if (a.size() != b.size()) return "the lists differ in length";
  for (size_t i = 0; i < a.size(); ++i)
    if (const std::string how = difference(a[i].second.value(), b[i].second.value(), allowed);
        !how.empty())
      return a[i].first + ": " + how;
  return "";
}

inline std::string difference_from_loop(MoE& moe, const Var& x, const Dispatch& dispatch) {
  return difference(results_of(moe, x, dispatch), results_of(moe, x, loop_over_experts));
}

#define EACH_DISPATCH GENERATE(as<Dispatch>{}, loop_over_experts, grouped_experts)
