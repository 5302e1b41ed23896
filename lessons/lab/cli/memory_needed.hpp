// Refusing what cannot fit in memory, before any of it is allocated.
#pragma once

#include "moe/model/config.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

// Estimates, in bytes, for a pass over so many tokens.
double memory_needed(const MoeConfig& layer, double tokens, bool loop);
double memory_needed(const ModernConfig& model, double tokens, Mode mode, bool loop);

// Against the machine's memory, and any limit on this process or its container.
void require_memory(double bytes);

}  // namespace moegrad::inline MOEGRAD_PRECISION
