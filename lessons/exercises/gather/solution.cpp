// Each row of dy goes back to the row that it came from. A row named twice gets both, so the
// backward adds. It keeps its own copy of the indices, because it outlives this call.
#include "lessons/exercises/answer.hpp"

Var my_gather(const Var& x, const Indices& where) {
  Tensor y = zeros({where.size(), cols(x.value())});
  for (size_t i = 0; i < where.size(); ++i)
    for (size_t j = 0; j < cols(y); ++j) y(i, j) = x.value()(where[i], j);

  return record("my_gather", {x}, std::move(y), [x, where](const Tensor& dy) {
    Tensor dx = zeros(x.shape());
    for (size_t i = 0; i < where.size(); ++i)
      for (size_t j = 0; j < cols(dx); ++j) dx(where[i], j) += dy(i, j);
    x.add_grad(std::move(dx));
  });
}
