// It is top-k on the transpose. The pair (t, e) is element t E + e of p, so sorting those numbers
// puts the slots in token order, and gathering them gives the weights.
#include "lessons/exercises/answer.hpp"

struct ExpertChoiceRouter : Router {
  using Router::Router;

  Routing operator()(const Var& x, Mode /*mode*/) const override {
    const Var logits = gate(x), p = softmax(logits);
    const size_t T = rows(p.value()), E = config.n_experts;
    const size_t capacity = ceil_div(T * config.top_k, E);

    Tensor by_expert = zeros({E, T});
    for (size_t t = 0; t < T; ++t)
      for (size_t e = 0; e < E; ++e) by_expert(e, t) = p.value()(t, e);
    const IndexTable taken = top_k(by_expert, capacity);

    Indices pairs;
    for (size_t e = 0; e < E; ++e)
      for (size_t i = 0; i < capacity; ++i) pairs.push_back(taken(e, i) * E + e);
    std::ranges::sort(pairs);

    Routing routing{.logits = logits, .scores = p, .probabilities = p};
    routing.counts = Counts(E, capacity);
    routing.weight = gather_rows(reshape(p, {T * E, 1}), pairs);
    for (const size_t pair : pairs) {
      routing.token.push_back(pair / E);
      routing.expert.push_back(pair % E);
    }
    return routing;
  }
};

std::shared_ptr<Router> make_expert_choice_router(const RouterConfig& config, const Init& init) {
  return std::make_shared<ExpertChoiceRouter>(config, init);
}
