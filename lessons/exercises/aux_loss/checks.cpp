#include "lessons/exercises/harness/check.hpp"

TEST_CASE("it is your own work") { forbid({"aux_loss", "Balancer"}); }

TEST_CASE("it is large when one expert takes everything") {
  given("three tokens with probabilities (0.9, 0.1), and k = 1");
  expect("the loss", my_aux_loss(route_probabilities({{.9, .1}, {.9, .1}, {.9, .1}}, 1)), 1.8,
         {{0.9, "The factor E is missing."},
          {1.379949, "Softmax was applied twice: these are probabilities already."},
          {5.4, "It grew with the number of tokens. f is a share, and P is a mean."}});
}

TEST_CASE("even routing gives 1") {
  given("probabilities (0.6, 0.4) and (0.4, 0.6), and k = 1");
  expect("the loss", my_aux_loss(route_probabilities({{.6, .4}, {.4, .6}}, 1)), 1,
         {{0.6, "P must also count the probabilities of the experts that a token did not choose."},
          {0, "Dividing one integer by another rounds down. Convert the counts first."}});
}

TEST_CASE("k does not scale it") {
  given("three tokens whose logits are all 0, 4 experts and k = 2");
  expect("the loss", my_aux_loss(route(constant(zeros({3, 4})), 2)), 1,
         {{2, "Your f adds up to k. Divide the counts by the number of slots, not of tokens."}});
}

TEST_CASE("it can be a little under 1") {
  given("probabilities (0.6, 0.4), (0.6, 0.4) and (0.1, 0.9), and k = 1");
  expect("the loss", my_aux_loss(route_probabilities({{.6, .4}, {.6, .4}, {.1, .9}}, 1)), 43. / 45);
}

TEST_CASE("its gradient reaches the router's logits") {
  given("random logits for 7 tokens and 5 experts, and k = 2");
  const Var logits = random_parameter({7, 5});
  expect("the loss", my_aux_loss(route(logits, 2)), aux_loss(route(logits, 2)));
  expect_gradcheck([&] { return my_aux_loss(route(logits, 2)); }, {{"logits", logits}});
}
