// Expert choice balances perfectly, but a token's route depends on the tokens after it.
#include "lessons/exercises/harness/payoff.hpp"

// Replaces the second half of a window, and gives the percentage of the first half's predictions
// that change. For a language model it must be 0: when it writes, that half does not exist yet.
static double leak(ModernTransformer& model, const Batch& batch) {
  const size_t length = batch.sequence_length, half = length / 2;
  double changed = 0, all = 0;
  for (auto start = batch.inputs.begin(); start + length != batch.inputs.end(); start += length) {
    Indices window(start, start + length);
    const Tensor before = model(window, length, Mode::eval).logits.value();
    std::copy_n(start + length, half, window.begin() + half);
    const Tensor after = model(window, length, Mode::eval).logits.value();
    for (size_t t = 0; t < half; ++t, ++all) {
      Scalar largest = 0;
      for (size_t j = 0; j < cols(after); ++j)
        largest = std::max(largest, std::abs(after(t, j) - before(t, j)));
      changed += largest > 1e-3;  // more than rounding
    }
  }
  return 100 * changed / all;
}

bool payoff(Lab& lab) {
  fmt::print("The leak is the share of predictions that change when only later bytes do.\n");
  lab.heading("leak, %");
  std::vector<double> leaks;
  for (const bool experts_choose : {false, true}) {
    ModernConfig config = small_model;
    if (experts_choose) config.balance = Balance::none;
    ModernTransformer model = lab.model(config);
    if (experts_choose) lab.replace_routers(model, make_expert_choice_router);
    const Evaluation result = lab.train(model);
    leaks.push_back(leak(model, lab.validation_batch()));
    lab.row(experts_choose ? "your expert choice" : "auxiliary loss", result, leaks.back());
  }
  return lab.conclude(leaks[0] == 0 && leaks[1] > 0,
                      "expert choice leaks the future, so its loss is not a fair one");
}
