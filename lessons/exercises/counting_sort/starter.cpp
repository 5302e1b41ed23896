// The counting sort behind the grouped dispatch
//
// Slot s goes to expert[s]. To run each expert as one matmul, its slots must lie side by side. A
// slot's place in that order is its row. Return two lists:
//
//   first_row  [n_experts + 1]  first_row[e] = how many slots have an expert below e,
//                               so expert e has rows first_row[e] to first_row[e + 1] - 1
//   slot       [slots]          the slot in each row. An expert's slots keep their order.
//
// For expert = (1, 1, 0) and 2 experts, first_row = (0, 1, 3) and slot = (2, 0, 1). Compare no two
// slots: the work should grow only as slots + experts. An expert may have no slots.
//
// Source: Seward 1954; Cormen et al., "Introduction to Algorithms", section 8.2.
// Off limits: the library's Plan, std::sort and std::stable_sort.
#include "lessons/exercises/answer.hpp"

std::pair<Indices, Indices> my_counting_sort(const Indices& expert, size_t n_experts) {
  Indices first_row(n_experts + 1), slot(expert.size());  // std::vector<size_t>, all 0
  // TODO
  return {first_row, slot};
}
