// Gather rows, when an index may repeat
//
// x is [rows, width]. Copy the rows that `where` names, as one op on the tape:
//
//   y[i, j] = x[where[i], j]
//
// This is how an expert collects its tokens, and how an embedding looks up a byte. A row may be
// named once, many times or never, and `where` may be empty.
//
// Source: the op is PyTorch's index_select along axis 0.
// Useful: Indices is a std::vector<size_t>; cols(t) and t(i, j).
// Off limits: the library's gather, gather_rows, scatter_add, take_rows, add_rows, add_grad_rows.
#include "lessons/exercises/answer.hpp"

Var my_gather(const Var& x, const Indices& where) {
  Tensor y = zeros({where.size(), cols(x.value())});
  // TODO: fill y from x.value().

  // TODO: the backward runs after this function has returned. What else must it capture?
  return record("my_gather", {x}, std::move(y), [x](const Tensor& dy) {
    Tensor dx = zeros({rows(x.value()), cols(dy)});
    // TODO: fill dx from dy.
    x.add_grad(std::move(dx));
  });
}
