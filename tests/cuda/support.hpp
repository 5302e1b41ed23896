// What the CUDA tests share.
#pragma once

#include "moe/dispatch/cuda/cuda.hpp"
#include "tests/moe/support.hpp"

// Skips the test on a machine that has no GPU. Any other reason not to open one is a failure.
inline Dispatch gpu_or_skip(CudaOptions options = {}) {
  try {
    return cuda_experts(options);
  } catch (const Error& error) {
    const std::string_view why = error.what();
    if (why.ends_with("no NVIDIA driver is installed") || why.ends_with("finds no GPU") ||
        why.starts_with("cuda: the NVIDIA driver is too old"))
      SKIP(why);
    throw;
  }
}
