// Count each expert's slots, add the counts up into starts, and then hand each slot the next free
// row of its expert. Visiting the slots in order is what keeps the sort stable.
#include "lessons/exercises/answer.hpp"

std::pair<Indices, Indices> my_counting_sort(const Indices& expert, size_t n_experts) {
  Indices first_row(n_experts + 1), slot(expert.size());
  for (const size_t e : expert) ++first_row[e + 1];
  for (size_t e = 0; e < n_experts; ++e) first_row[e + 1] += first_row[e];

  Indices next_row = first_row;
  for (size_t s = 0; s < expert.size(); ++s) slot[next_row[expert[s]]++] = s;
  return {first_row, slot};
}
