#include "lessons/exercises/harness/check.hpp"

TEST_CASE("it is your own work") {
  forbid({"softmax", "log_softmax", "softmax_row", "softmax_row_backward", "Router"});
}

TEST_CASE("each row becomes probabilities") {
  given("z = ((ln 3, 0), (0, 0))");
  expect("p", my_softmax(constant(tensor({{std::log(3), 0}, {0, 0}}))), {{0.75, 0.25}, {0.5, 0.5}},
         {{{{3, 1}, {1, 1}}, "Divide each row by its sum."},
          {{{0.5, 1. / 6}, {1. / 6, 1. / 6}}, "All rows share one sum. Each row needs its own."},
          {{{0.75, 0.5}, {0.25, 0.5}}, "The columns add up to 1. It is the rows that should."}});
}

TEST_CASE("huge logits do not overflow") {
  given("z = ((1000, 0, -inf))");
  expect("p", my_softmax(constant(tensor({{1000, 0, -infinity}}))), {{1, 0, 0}},
         {{{{not_a_number, 0, 0}}, "e^1000 overflows. Subtract the row's largest logit first."}});
  given("z = ((0, 0), (-1000, -1000))");
  expect("p", my_softmax(constant(tensor({{0, 0}, {-1000, -1000}}))), {{0.5, 0.5}, {0.5, 0.5}},
         {{{{0.5, 0.5}, {not_a_number, not_a_number}},
           "e^-1000 rounds to 0. Subtract each row's own largest logit, even if it is negative."}});
}

TEST_CASE("backward lets each logit move every probability") {
  given("z = ((ln 3, 0)) and dp = ((1, 0))");
  const Var z = parameter(tensor({{std::log(3), 0}}));
  expect("dz", gradient([&] { return my_softmax(z); }, z, {{1, 0}}), {{0.1875, -0.1875}},
         {{{{0, 0}}, "The backward adds nothing yet."},
          {{{0.1875, 0}}, "That is only the term with i = j. Raising one logit lowers the others."},
          {{{0.75, 0}}, "That is the backward of exp. The sum below the line depends on z too."},
          {{{0, -0.25}}, "In the sum over i, each dp_i must be weighted by p_i."}});
}

TEST_CASE("it is one op, and passes the gradient check") {
  given("a random z of shape [3, 5]");
  const Var z = random_parameter({3, 5});
  expect("p", my_softmax(z), softmax(z));
  expect_one_op([&] { return my_softmax(z); });
  expect_gradcheck([&] { return my_softmax(z); }, {{"z", z}});
}
