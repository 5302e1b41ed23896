// epsilon is a constant, and its scale is on the tape, so the gradient can say how much noise
// helps. ln(1 + e^v) = -ln sigmoid(-v), and the library's log_sigmoid does not overflow.
#include "lessons/exercises/answer.hpp"

struct NoisyRouter : Router {
  Linear noise;
  mutable Rng rng;

  NoisyRouter(const RouterConfig& c, const Init& init)
      : Router(c, init), noise(c.width, c.n_experts, init / "noise"), rng((init / "epsilon").rng) {}

  Routing operator()(const Var& x, Mode mode) const override {
    const Var clean = gate(x);
    if (mode == Mode::eval) return route(clean);
    const Var scale = -log_sigmoid(-noise(x));
    return route(clean + constant(rng.normal(clean.shape())) * scale);
  }

  NamedVars tensors() const override {
    NamedVars all = Router::tensors();
    all.emplace_back("noise.weight", noise.weight);
    return all;
  }
};

std::shared_ptr<Router> make_noisy_router(const RouterConfig& config, const Init& init) {
  return std::make_shared<NoisyRouter>(config, init);
}
