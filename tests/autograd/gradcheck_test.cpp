#include "tests/support.hpp"

namespace {

// The verdict on y = f(x) with a planted backward.
std::string verdict(Var (*f)(const Var&), const std::function<Tensor(const Tensor& dy)>& planted) {
  const Var x = random_parameter({3, 3});
  const auto op = [&] {
    return record("planted", {x}, f(constant(x.value())).value(),
                  [&](const Tensor& dy) { x.add_grad(planted(dy)); });
  };
  const GradcheckResult result = gradcheck(op, {{"x", x}});
  return result ? "passed" : result.message;
}

Var triple(const Var& x) { return 3 * x; }

}  // namespace

TEST_CASE("gradcheck catches planted mistakes, and says which") {
  const auto times = [](Scalar factor) {
    return [=](const Tensor& dy) -> Tensor { return factor * dy; };
  };
  CHECK(verdict(triple, times(3)) == "passed");
  CHECK_THAT(verdict(triple, times(-3)), ContainsSubstring("x[0, 0]") && ContainsSubstring("sign"));
  CHECK_THAT(verdict(triple, times(6)), ContainsSubstring("constant factor of 2."));
  CHECK_THAT(verdict(triple, times(3.0003)), ContainsSubstring("constant factor of 1.0001."));
  CHECK_THAT(verdict(triple, times(not_a_number)), ContainsSubstring("NaN"));

  const auto flipped = [](const Tensor& dy) {
    return product(transposed(dy), Tensor{{3, 0, 0}, {0, 3, 0}, {0, 0, 3}});
  };
  CHECK_THAT(verdict(triple, flipped), ContainsSubstring("transpose"));

  const auto last_is_wrong = [](const Tensor& dy) {
    Tensor dx = Scalar(3) * dy;
    dx(2, 2) += 1e-3;
    return dx;
  };
  CHECK_THAT(verdict(triple, last_is_wrong), ContainsSubstring("x[2, 2]"));

  const auto overwriting = [](const Tensor& dy) {
    Tensor dx = zeros({3, 3});
    add_rows(dx, Indices{0, 2}, take_rows(dy, Indices{1, 2}));
    return dx;
  };
  CHECK_THAT(verdict([](const Var& x) { return gather_rows(x, {0, 0, 2}); }, overwriting),
             ContainsSubstring("overwritten"));

  // An upstream gradient of ones would let this one through.
  CHECK_THAT(verdict([](const Var& x) { return softmax(x); }, times(0)),
             ContainsSubstring("No gradient"));
}

TEST_CASE("gradcheck skips a changed top-k choice, says so, and cannot pass by skipping") {
  const Var x = parameter({{1, 1, 0}}), tied = parameter({{1, 1}});
  const GradcheckResult some =
      gradcheck([&] { return gather(x, top_k(x.value(), 1)); }, {{"x", x}});
  CHECK(some);
  CHECK(some.checked == 1);
  CHECK_THAT(some.message, ContainsSubstring("2 were skipped"));
  CHECK_CLOSE(x.value(), Tensor{{1, 1, 0}}, 0);

  CHECK_FALSE(gradcheck([&] { return gather(tied, top_k(tied.value(), 1)); }, {{"tied", tied}}));
  CHECK_FALSE(gradcheck([&] { return sum(x); }, {}));
  CHECK_FALSE(gradcheck([&] { return constant(x.value()); }, {{"x", x}}));
  CHECK_ERROR(gradcheck([&] { return sum(x); }, {{"c", Var(1)}}), "c is not a parameter");
}
