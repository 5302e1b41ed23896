// DeepSeek's bias update: balance with no loss
//
// The router chooses experts by score + bias. After each training step, move the bias of every
// expert one fixed step towards an even load:
//
//   bias_e += rate * sign(mean count - count_e),   where sign(0) = 0
//
// counts holds how many tokens each expert had in that step. They can be many millions, and a
// difference of one token must still count.
//
// Source: Wang et al. 2024 (arXiv 2408.15664), algorithm 1. DeepSeek-V3 uses it.
// Useful: Counts is a std::vector<size_t>, and bias(e) is an element to read or write.
// Off limits: the library's update_bias and Balancer.
#include "lessons/exercises/answer.hpp"

void my_update_bias(Tensor& bias, const Counts& counts, double rate) {
  for (size_t e = 0; e < counts.size(); ++e) bias(e) += 0 * rate;  // TODO
}
