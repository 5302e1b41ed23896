#include "lessons/exercises/harness/check.hpp"

TEST_CASE("padding does not count") {
  given("real tokens (0.9, 0.1) and (0.1, 0.9), two padding tokens (0.9, 0.1), and k = 1");
  const Routing routing = route_probabilities({{.9, .1}, {.1, .9}, {.9, .1}, {.9, .1}}, 1);
  expect("the loss", masked_aux_loss(routing, {true, true, false, false}), 1,
         {{1.2, "The padding was counted."},
          {1.8, "That is the loss of the padding alone. true marks a real token."},
          {0.5, "f or P is still divided by a total that includes the padding."},
          {0.25, "f and P are still divided by totals that include the padding."}});
}

TEST_CASE("it leaves both f and P") {
  given("a padding token (0.2, 0.8), a real token (0.9, 0.1), and k = 1");
  expect("the loss", masked_aux_loss(route_probabilities({{.2, .8}, {.9, .1}}, 1), {false, true}),
         1.8,
         {{1, "f still counts the padding's slots. routing.counts includes them."},
          {1.1, "P still averages over the padding."}});
}

TEST_CASE("at k = 2 a token has two slots") {
  given("real (0.5, 0.3, 0.2), padding (0.1, 0.3, 0.6) and real (0.6, 0.3, 0.1), and k = 2");
  const Routing routing = route_probabilities({{.5, .3, .2}, {.1, .3, .6}, {.6, .3, .1}}, 2);
  expect("the loss", masked_aux_loss(routing, {true, false, true}), 1.275,
         {{2.55, "Your f adds up to k. Divide by the number of real slots."},
          {1.05, "Slot s is not token s. routing.token says whose slot it is."}});
}

TEST_CASE("a batch of nothing but padding gives 0") {
  given("one padding token, and no real one");
  expect("the loss", masked_aux_loss(route_probabilities({{.9, .1}}, 1), {false}), 0,
         {{not_a_number, "That is 0 / 0. Treat this case on its own."}});
}

TEST_CASE("it equals the loss of the batch without its padding, and has a gradient") {
  given("random logits for 8 tokens and 5 experts, of which tokens 1, 2 and 6 are padding; k = 3");
  const Var logits = random_parameter({8, 5});
  const std::vector<bool> is_real{true, false, false, true, true, true, false, true};
  const auto f = [&] { return masked_aux_loss(route(logits, 3), is_real); };
  expect("the loss", f(), aux_loss(route(gather_rows(logits, {0, 3, 4, 5, 7}), 3)));
  expect_gradcheck(f, {{"logits", logits}});
}
