#include <nlohmann/json.hpp>

#include "lessons/lab/cli/commands.hpp"
#include "lessons/lab/timing.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

void bench_layer_command(const BenchOptions& options, const MachineOptions& machine, bool json) {
  const auto& shape = options.shape;
  require(shape.size() == 5, "the shape must be TOKENS,WIDTH,HIDDEN,EXPERTS,K, not {} numbers",
          shape.size());
  require(std::isfinite(options.seconds), "--seconds must be a finite number");
  const size_t tokens = shape[0], width = shape[1], hidden = shape[2], experts = shape[3],
               k = shape[4];

  Rng rng(0);
  MoE moe({.width = width, .hidden = hidden, .n_experts = experts, .top_k = k}, rng);
  moe.dispatch = machine.apply();
  const Var x = parameter(rng.normal({tokens, width}));
  const Tensor upstream = rng.normal({tokens, width});
  NamedVars inputs = moe.parameters();
  inputs.emplace_back("x", x);

  const auto forward_and_backward = [&] {
    for (const auto& [name, input] : inputs) input.zero_grad();
    Tape tape;
    const Var y = moe(x, Mode::train).y;
    tape.backward(record("upstream", {y}, Tensor(0), [&](const Tensor&) { y.add_grad(upstream); }));
  };
  const double seconds = median_seconds(forward_and_backward, options.seconds);
  const double gflops = 6e-9 * double(tokens * width) * double(3 * hidden * k + experts) / seconds;

  if (json)
    return fmt::print("{}\n", nlohmann::json{{"ms", 1000 * seconds}, {"gflops", gflops}}.dump());
  fmt::print("{:.3f} ms forward and backward, {:.1f} GFLOP/s: {}\n", 1000 * seconds, gflops,
             machine.describe());
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
