#include <nlohmann/json.hpp>

#include "lessons/lab/cli/commands.hpp"
#include "lessons/lab/terminal.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

void params_command(const ParamsOptions& options, bool json) {
  const ModelSize size = model_size(options.model);
  if (json) {
    const nlohmann::json results{{"num_params", size.num_params()},
                                 {"active_params", size.active_params()},
                                 {"flops_per_token", size.flops_per_token()},
                                 {"training_bytes", size.training_bytes()},
                                 {"inference_bytes", size.inference_bytes()}};
    return fmt::print("{}\n", results.dump());
  }
  const auto count = [](const char* label, size_t number) {
    fmt::print("{:<30}{:>20}{:>9}\n", label, with_commas(number), abbreviated(number));
  };
  const auto bytes = [](const char* label, size_t number) {
    fmt::print("{:<30}{:>20}{:>9.3f} GB\n", label, with_commas(number), double(number) / 1e9);
  };
  count("Total parameters", size.num_params());
  count("  embeddings", size.embeddings);
  count("  attention", size.attention);
  count("  norms", size.norms);
  count("  routers", size.routers);
  count("  routed experts", size.routed_experts);
  count("  shared experts and dense", size.dense);
  count("Active for one token", size.active_params());
  count("Training FLOPs a token", size.flops_per_token());
  bytes("Bytes to train, with Adam", size.training_bytes());
  bytes("Bytes to serve, in float32", size.inference_bytes());
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
