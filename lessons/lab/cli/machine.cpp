#include "lessons/lab/cli/commands.hpp"
#include "moe/dispatch/grouped.hpp"
#include "tensor/threads.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

Dispatch MachineOptions::apply() const {
  require(device == "cpu" && !tf32, "this build has no CUDA support");
  if (threads) set_thread_count(*threads);
  return dispatch == "loop" ? loop_over_experts : grouped_experts;
}

std::string MachineOptions::describe() const {
  return fmt::format("{} dispatch, {} thread{}", dispatch, thread_count(),
                     thread_count() == 1 ? "" : "s");
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
