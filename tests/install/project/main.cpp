#include "moe/moegrad.hpp"
using namespace moegrad;

int main() {
  MoE moe({.width = 20, .hidden = 36, .n_experts = 4, .top_k = 2}, Rng(0));
  AdamW optimiser(moe.parameters());
  const Var x = constant(Rng(1).normal({50, 20}));
  for (int step = 0; step < 200; ++step) {
    Tape tape;
    tape.backward(mse(moe(x, Mode::train).y, x));
    optimiser.step(0.01);
  }
  require(mse(moe(x, Mode::eval).y, x).item() < 0.01, "the layer did not learn");
}
