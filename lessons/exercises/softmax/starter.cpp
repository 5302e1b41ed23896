// Softmax, and its backward
//
// z is [tokens, n]. Turn each row into probabilities, as one op on the tape:
//
//   p_j = e^z_j / sum_i e^z_i
//
// It must work for logits such as 1000 and -inf. For the backward, within one row,
//
//   d p_i / d z_j = p_i (1 - p_j) if i = j, and -p_i p_j otherwise
//   dz_j = sum_i dp_i (d p_i / d z_j)
//
// Source: Bridle 1990.
// Useful: rows(t), cols(t), t(i, j), std::exp and std::max.
// Off limits: the library's softmax, log_softmax and softmax_row.
#include "lessons/exercises/answer.hpp"

Var my_softmax(const Var& z) {
  Tensor result = zeros(z.shape());
  // TODO: fill the result from z.value().

  // A backward that takes two arguments is also handed the op's output, here p.
  return record("my_softmax", {z}, std::move(result), [z](const Tensor& dp, const Tensor& p) {
    Tensor dz = zeros({rows(p), cols(dp)});
    // TODO: fill dz from dp and p.
    z.add_grad(std::move(dz));
  });
}
