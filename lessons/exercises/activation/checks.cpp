#include "lessons/exercises/harness/check.hpp"

TEST_CASE("forward gives x Phi(x)") {
  given("x = (-1, 0, 2)");
  expect("y", my_gelu(constant(tensor({-1, 0, 2}))), {-0.1586553, 0, 1.9544997},
         {{{0.1586553, 0.5, 0.9772499}, "That is Phi(x). Multiply it by x."},
          {{-0.0786496, 0, 1.9953223}, "That is with erf(x). Divide x by sqrt 2 first."},
          {{-0.1588080, 0, 1.9545977}, "That is the tanh approximation. Use erf."},
          {{-0.2689414, 0, 1.7615942}, "That is SiLU, x sigmoid(x), which is another curve."}});
}

TEST_CASE("forward keeps any shape, and is right far from 0") {
  given("x = ((-50, 50), (1, 0))");
  expect("y", my_gelu(constant(tensor({{-50, 50}, {1, 0}}))), {{0, 50}, {0.8413447, 0}});
}

TEST_CASE("backward applies the chain rule") {
  given("x = (0, 2) and dy = (3, 3)");
  const Var x = parameter(tensor({0, 2}));
  expect("dx", gradient([&] { return my_gelu(x); }, x, {3, 3}), {1.5, 3.2556954},
         {{{0, 0}, "The backward adds nothing yet."},
          {{0.5, 1.0852318}, "That is the slope alone. The chain rule multiplies it by dy."},
          {{1.5, 2.9317496}, "That is dy Phi(x). Phi depends on x too: use the product rule."},
          {{0, 0.3239458}, "That is dy x Phi'(x), which is one term of the product rule."}});
}

TEST_CASE("it is one op, and passes the gradient check") {
  given("a random x of shape [2, 3, 4]");
  const Var x = random_parameter({2, 3, 4});
  expect_one_op([&] { return my_gelu(x); });
  expect_gradcheck([&] { return my_gelu(x); }, {{"x", x}});
}
