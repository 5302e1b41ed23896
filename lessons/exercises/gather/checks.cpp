#include "lessons/exercises/harness/check.hpp"

TEST_CASE("it is your own work") {
  forbid({"gather", "gather_rows", "scatter_add", "take_rows", "add_rows", "Var::add_grad_rows"});
}

TEST_CASE("forward copies the named rows") {
  given("x = ((1, 2), (3, 4), (5, 6)) and where = (2, 0, 2)");
  expect("y", my_gather(constant(tensor({{1, 2}, {3, 4}, {5, 6}})), {2, 0, 2}),
         {{5, 6}, {1, 2}, {5, 6}});
}

TEST_CASE("backward sends each gradient to the row that it came from") {
  given("x of shape [3, 1], where = (2, 0) and dy = ((1), (10))");
  const Var x = random_parameter({3, 1});
  const Indices where{2, 0};
  expect("dx", gradient([&] { return my_gather(x, where); }, x, column({1, 10})),
         column({10, 0, 1}),
         {{column({0, 0, 0}), "The backward adds nothing yet."},
          {column({1, 10, 0}), "Row i of dy belongs to row where[i] of x, not to row i."},
          {column({1, 0, 1}), "Pass on dy itself, not a count of the uses."}});
}

TEST_CASE("a row that is named twice gets both gradients") {
  given("x of shape [2, 1], where = (0, 0) and dy = ((1), (10))");
  const Var x = random_parameter({2, 1});
  const Indices where{0, 0};
  expect("dx", gradient([&] { return my_gather(x, where); }, x, column({1, 10})), column({11, 0}),
         {{column({10, 0}), "The second gradient overwrote the first. Add them up."},
          {column({5.5, 0}), "That is the mean. Every use adds its whole gradient."}});
}

TEST_CASE("backward keeps its own copy of the indices") {
  given("where = (0, 0), which the caller changes to (1, 1) before backward, and dy = ((1), (1))");
  const Var x = random_parameter({2, 1});
  Indices where{0, 0};
  const auto gather_then_reuse = [&] {
    Var y = my_gather(x, where);
    where[0] = where[1] = 1;
    return y;
  };
  expect("dx", gradient(gather_then_reuse, x, column({1, 1})), column({2, 0}),
         {{column({0, 2}), "The backward holds a reference. Capture `where` by value."}});
}

TEST_CASE("it is one op, and passes the gradient check") {
  const Var x = random_parameter({4, 3});
  for (const Indices& where : {Indices{3, 0, 3, 3, 1, 0}, Indices{}}) {
    given("a random x of shape [4, 3] and where = " + show(where));
    const auto f = [&] { return my_gather(x, where); };
    expect("y", f(), gather_rows(x, where));
    expect_one_op(f);
    expect_gradcheck(f, {{"x", x}});
  }
}
