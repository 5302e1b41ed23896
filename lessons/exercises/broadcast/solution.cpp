// An element that was used several times gets the sum of their gradients. The backward is the
// forward's loop, with the two sides swapped and += for =.
#include "lessons/exercises/answer.hpp"

Var my_broadcast(const Var& x, size_t m, size_t n) {
  const Tensor& small = x.value();
  Tensor y = zeros({m, n});
  for (size_t i = 0; i < m; ++i)
    for (size_t j = 0; j < n; ++j) y(i, j) = small(i % rows(small), j % cols(small));

  return record("my_broadcast", {x}, std::move(y), [x, m, n](const Tensor& dy) {
    Tensor dx = zeros(x.shape());
    for (size_t i = 0; i < m; ++i)
      for (size_t j = 0; j < n; ++j) dx(i % rows(dx), j % cols(dx)) += dy(i, j);
    x.add_grad(std::move(dx));
  });
}
