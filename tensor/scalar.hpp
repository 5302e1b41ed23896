// The number type. The library is compiled twice: in float32 to train, and in float64 to check
// gradients. Each build has its own inline namespace, so mixing them is a link error.
#pragma once

#include <cstddef>
#include <type_traits>

#ifdef MOEGRAD_FLOAT64
#define MOEGRAD_PRECISION f64
#else
#define MOEGRAD_PRECISION f32
#endif

namespace moegrad::inline MOEGRAD_PRECISION {

#ifdef MOEGRAD_FLOAT64
using Scalar = double;
#else
using Scalar = float;
#endif

inline constexpr bool is_float64 = std::is_same_v<Scalar, double>;

using std::size_t;

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }

}  // namespace moegrad::inline MOEGRAD_PRECISION
