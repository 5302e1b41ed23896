// Quantile balancing: compute the bias, and have no rate to tune
//
// The router sends each token to the k experts with the largest z - beta. After a step, find the
// beta that would have balanced that step, and use it for the next. z is the logits, [T, E], beta
// is [E], and k < E. An even load is q = floor(T k / E) tokens. Unlike lesson 9's bias, beta is
// subtracted, and from the logits, so a busy expert needs a larger one.
//
//   1. alpha_t = the (k + 1)-th largest of z[t, e] - beta[e], over experts: token t's bar
//   2. beta'_e = the (q + 1)-th largest of z[t, e] - alpha_t, over tokens: the handicap with which
//                expert e clears the bar for just q tokens
//   3. subtract from beta' its mean
//
// Return beta'. The "first largest" is the largest. Nothing here has a gradient.
//
// Source: Jianlin Su 2026 (kexue.fm/archives/11619), as in Megatron-LM's pull request 5349.
// Useful: rows(z), cols(z), z(t, e) and beta(e); std::sort or std::nth_element.
#include "lessons/exercises/answer.hpp"

Tensor next_beta(const Tensor& z, const Tensor& beta, size_t k) {
  require(k < cols(z), "k must be below the number of experts");
  Tensor next = zeros(beta.shape());
  // TODO
  return next;
}
