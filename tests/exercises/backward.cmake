# wrong(EXERCISE VARIANT "what the failure must say" "text in the solution" "its replacement")

wrong(activation no_chain_rule "multiplies it by dy" "dy.flat(i) * (" "(")
wrong(activation no_product_rule "use the product rule" " + v * bell(v)" "")
wrong(activation silu "That is SiLU" "Tensor y = ... });" "return silu(x);")
also_right(activation "Tensor y = ... });" [[
  const Tensor v = x.value(), phi = 0.5 * xt::erfc(-v / std::numbers::sqrt2);
  const Tensor slope = phi + v * xt::exp(-0.5 * v * v) * 0.3989422804014327;
  return record("gelu", {x}, v * phi, [=](const Tensor& dy) { x.add_grad(dy * slope); });]])

wrong(broadcast overwritten "overwrote the one before" "+= dy" "= dy")
wrong(broadcast averaged "take the sum" "+= dy(i, j)" "+= dy(i, j) * dx.size() / dy.size()")
borrowed(broadcast sum_to "std::move(dx)" "sum_to(dy, x.shape())")
also_right(broadcast "Tensor dx = ... std::move(dx));" [[
  Tensor dx = dy;
  for (const size_t axis : {0, 1})
    if (x.shape()[axis] == 1) dx = Tensor(xt::sum(dx, {axis}, xt::keep_dims));
  x.add_grad(dx);]])

wrong(softmax overflow "Subtract the row's largest logit" " - top" "")
wrong(softmax diagonal "only the term with i = j" "(dp(t, j) - average)" "(1 - p(t, j)) * dp(t, j)")
borrowed(softmax softmax "Tensor y = ... });" "return softmax(z);")
also_right(softmax "Scalar average ... average);" [[
  for (size_t i = 0; i < cols(p); ++i)
    for (size_t j = 0; j < cols(p); ++j) dz(t, j) += dp(t, i) * p(t, i) * ((i == j) - p(t, j));]])

wrong(gather overwritten "overwrote the first" "+= dy" "= dy")
wrong(gather not_scattered "belongs to row where[i]" "dx(where[i], j)" "dx(i, j)")
wrong(gather dangling "Capture `where` by value" "[x, where]" "[x, &where]")
borrowed(gather gather_rows "Tensor y = ... \n  });" "return gather_rows(x, where);")
also_right(gather "Tensor dx = ... std::move(dx));" [[
  for (size_t i = 0; i < where.size(); ++i) {
    Tensor dx = zeros(x.shape());
    std::copy_n(&dy(i, 0), cols(dy), &dx(where[i], 0));
    x.add_grad(dx);
  }]])
