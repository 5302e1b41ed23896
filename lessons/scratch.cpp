// A program of your own. `./run scratch` runs my/scratch.cpp, and docs/debugging.md has the tools.
#include "lessons/lab/course/experiment.hpp"

using namespace moegrad;

int main() {
  Rng rng(0);
  MoE moe({.width = 4, .hidden = 8, .n_experts = 2, .top_k = 1}, rng);
  const Var x = constant(rng.normal({6, 4})), target = constant(rng.normal({6, 4}));

  Tape tape;
  stop_at_nan(tape);
  const Profile profile(tape, {{"x", x}, {"target", target}});
  const Var loss = mse(moe(x, Mode::train).y, target);
  tape.backward(loss);

  fmt::print("{}\nloss {:.4f}, tokens for each expert {}\n", profile.table(), loss.item(),
             moe.tokens_per_expert);
  show("the router's gradient", moe.router->gate.weight.grad());
}
