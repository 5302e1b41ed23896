#include "lessons/lab/cli/commands.hpp"
#include "moe/dispatch/cuda/cuda.hpp"
#include "moe/dispatch/grouped.hpp"
#include "tensor/threads.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

Dispatch MachineOptions::apply() const {
  require(device == "cuda" || !tf32, "--tf32 needs --device cuda");
  require(device == "cpu" || dispatch != "loop", "--dispatch loop runs only on the CPU");
  if (threads) set_thread_count(*threads);
  if (device == "cuda") return cuda_experts({.tf32 = tf32});
  return dispatch == "loop" ? loop_over_experts : grouped_experts;
}

std::string MachineOptions::describe() const {
  return fmt::format("{} dispatch{}, {} thread{}", device == "cuda" ? device : dispatch,
                     tf32 ? " in TF32" : "", thread_count(), thread_count() == 1 ? "" : "s");
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
