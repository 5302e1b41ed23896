// Expert-choice routing: the experts pick their tokens
//
// With T tokens and E experts, p = softmax(logits) as usual, within each token. Then each expert e
// takes the
//
//   capacity = ceil(T k / E)
//
// tokens with the largest p[t, e]. Ties go to the earlier token. A slot's weight is p[t, e] itself,
// on the tape. Every load is equal, but a token may now have any number of experts, or none. The
// slots must be listed in token order. The last check, and the pay-off, show what this costs.
//
// Source: Zhou et al. 2022, "Mixture-of-Experts with Expert Choice Routing".
// Useful: Routing in moe/router.hpp; config.top_k and ceil_div(a, b); top_k(tensor, k), which works
// within rows; reshape and gather_rows in autograd/ops.hpp.
#include "lessons/exercises/answer.hpp"

struct ExpertChoiceRouter : Router {
  using Router::Router;

  Routing operator()(const Var& x, Mode /*mode*/) const override {
    const Var logits = gate(x), p = softmax(logits);  // [tokens, experts]
    Routing routing{.logits = logits, .scores = p, .probabilities = p};
    routing.counts = Counts(config.n_experts);

    // TODO: fill routing.token and routing.expert, with an entry for each slot, and routing.counts.
    routing.weight = constant(zeros({routing.token.size(), 1}));  // TODO: a row for each slot.
    return routing;
  }
};

std::shared_ptr<Router> make_expert_choice_router(const RouterConfig& config, const Init& init) {
  return std::make_shared<ExpertChoiceRouter>(config, init);
}
