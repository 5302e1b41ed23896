#include "lessons/exercises/harness/check.hpp"
#include "moe/dispatch/plan.hpp"

TEST_CASE("it is your own work") { forbid({"Plan", "std::sort", "std::stable_sort"}); }

TEST_CASE("first_row is where each expert's rows begin") {
  given("expert = (2, 0, 2, 3, 0) and 5 experts");
  expect("first_row", my_counting_sort({2, 0, 2, 3, 0}, 5).first, {0, 2, 2, 4, 5, 5},
         {{{2, 2, 4, 5, 5, 5}, "Those are the ends. Did placing the slots move them? Use a copy."},
          {{2, 0, 2, 1, 0, 0}, "Those are the counts. Add up the ones before each expert."},
          {{0, 2, 0, 2, 1, 0}, "Those are the counts. Turn them into a running total."}});
}

TEST_CASE("the slots are grouped by expert, and keep their order") {
  given("expert = (2, 0, 2, 3, 0) and 5 experts");
  expect("slot", my_counting_sort({2, 0, 2, 3, 0}, 5).second, {1, 4, 0, 2, 3},
         {{{2, 0, 3, 4, 1}, "That is the row of each slot. Its inverse is wanted."},
          {{4, 1, 2, 0, 3}, "Each expert's slots are reversed. The sort must be stable."},
          {{0, 0, 2, 2, 3}, "Those are the sorted experts. Store the slots' numbers."}});
}

TEST_CASE("it agrees with the library, from no slots to many") {
  Rng rng(0);
  for (const size_t slots : {0, 1, 9, 1000}) {
    Routing routing{.token = Indices(slots), .expert = Indices(slots)};
    for (size_t& e : routing.expert) e = rng.below(7);
    given((slots < 10 ? "expert = " + show(routing.expert) : "1000 random slots") +
          " and 7 experts");
    const auto [first_row, slot] = my_counting_sort(routing.expert, 7);
    const Plan plan(routing, 1, 7);
    expect("first_row", first_row, plan.first_row);
    expect("slot", slot, plan.slot);
  }
}
