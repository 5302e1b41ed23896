// Noisy top-k gating, which lets the runners-up have a turn
//
// In training, add noise to the logits before the usual routing. A second matrix learns how much:
//
//   H = gate(x) + epsilon * softplus(noise(x)),   softplus(v) = ln(1 + e^v)
//
// epsilon is [tokens, experts] of standard normal numbers, drawn afresh in every call. H takes the
// place of the logits, for the choice and for the weights. In evaluation there is no noise.
// softplus must work for v = 1000, and the optimiser must find the new matrix.
//
// Source: Shazeer et al. 2017 (arXiv 1701.06538), section 2.1.
// Useful: Router in moe/router.hpp; rng.normal(shape); the ops in autograd/ops.hpp.
#include "lessons/exercises/answer.hpp"

struct NoisyRouter : Router {
  Linear noise;
  mutable Rng rng;  // each draw moves it on

  NoisyRouter(const RouterConfig& config, const Init& init)
      : Router(config, init),
        noise(config.width, config.n_experts, init / "noise"),
        rng(init.rng.stream("epsilon")) {}

  Routing operator()(const Var& x, Mode mode) const override {
    if (mode == Mode::train) {
      // TODO
    }
    return route(gate(x));
  }

  // What is trained and saved: a std::vector of pairs of a name and a Var.
  NamedVars tensors() const override {
    NamedVars all = Router::tensors();
    // TODO: add the new matrix, as "noise.weight".
    return all;
  }
};

std::shared_ptr<Router> make_noisy_router(const RouterConfig& config, const Init& init) {
  return std::make_shared<NoisyRouter>(config, init);
}
