// A broadcast, and the backward that undoes it
//
// x is a matrix of shape [1, n], [m, 1], [1, 1] or [m, n]. Repeat each axis of length 1 until the
// shape is [m, n], as one op on the tape:
//
//   y[i, j] = x[i or 0, j or 0],   with 0 along an axis that has length 1 in x
//
// This is how a bias reaches every token, and how a router's weight reaches a whole row. In the
// backward dy is [m, n], but dx must have the shape of x.
//
// Source: NumPy's broadcasting rules.
// Useful: rows(t) and cols(t) are a matrix's sizes, and t(i, j) is an element to read or write.
// Off limits: the library's broadcast, repeat_to and sum_to, and its ops that use them.
#include "lessons/exercises/answer.hpp"

Var my_broadcast(const Var& x, size_t m, size_t n) {
  Tensor y = zeros({m, n});
  // TODO: fill y from x.value().

  return record("my_broadcast", {x}, std::move(y), [x](const Tensor& dy) {
    x.add_grad(dy);  // TODO: this is right only if nothing was repeated.
  });
}
