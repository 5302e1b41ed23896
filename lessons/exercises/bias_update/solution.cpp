// count < total / E is the same as count * E < total, which stays in exact integers.
#include "lessons/exercises/answer.hpp"

void my_update_bias(Tensor& bias, const Counts& counts, double rate) {
  const size_t total = std::reduce(counts.begin(), counts.end());
  for (size_t e = 0; e < counts.size(); ++e) {
    const size_t load = counts[e] * counts.size();
    const int sign = int(load < total) - int(load > total);
    bias(e) += rate * sign;
  }
}
