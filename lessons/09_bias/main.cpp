#include "lessons/lab/course/experiment.hpp"

using namespace moegrad;

// MaxVio over all the training tokens of a run's last tenth, averaged over its layers.
double late_max_vio(const History& history) {
  double total = 0;
  for (const History::Layer& layer : history.layers) {
    Counts counts;
    for (const Numbers& load : layer.load) counts.push_back(size_t(1000 * shrink(load, 10).back()));
    total += max_vio(counts);
  }
  return total / double(history.layers.size());
}

int main(int argc, char** argv) {
  ModernConfig config = small_model;
  config.n_experts = 16;
  TrainConfig training = short_training;
  size_t seeds = 2;
  bool sigmoid_scores = false;
  Lesson lesson(argc, argv, "9. DeepSeek's bias",
                {{"--rate", &config.bias_rate, "How far a bias moves each step", 0},
                 {"--sigmoid", &sigmoid_scores, "Sigmoid scores, as in DeepSeek-V3"},
                 {"--steps", &training.steps, "Training steps"},
                 {"--seeds", &seeds, "Runs of each method"}});
  if (sigmoid_scores) config.score = Score::sigmoid;

  lesson.section("The bias changes the choice, and not the weights");
  const Router router({.width = 1, .n_experts = 3, .top_k = 2}, Rng(0));
  const auto route = [&] {
    Routing routing = router.route(log(constant({{0.5, 0.4, 0.1}})));
    fmt::print("scores 0.5 0.4 0.1, bias {:.2f}: experts {} with weights {:.3f}\n",
               fmt::join(router.bias.value().storage(), " "), routing.expert,
               fmt::join(routing.weight.value().storage(), " "));
    return routing;
  };
  route();
  router.bias.set({0, 0, 0.35});
  const Routing swayed = route();
  lesson.claim(swayed.expert == Indices{0, 2} &&
                   std::abs(swayed.weight.value()(1, 0) - 0.1 / (0.5 + 0.1)) < 1e-5,
               "Expert 2 is now chosen, and its weight still comes from its score of 0.1.");

  lesson.section("The update");
  router.bias.set(zeros({3}));
  update_bias(router.bias, {7, 4, 1}, 0.001);
  show("After a step with counts 7, 4, 1, the bias", router.bias.value());
  lesson.claim(distance(router.bias.value(), {-0.001, 0, 0.001}) == 0,
               "Above the mean goes down, below it goes up, and always by the same amount.");

  lesson.section("Three methods, with the same seeds and steps");
  const Dataset data = split_text(make_corpus().text);
  const std::vector<std::string> names{"no balancing", "auxiliary loss", "bias"};
  Numbers loss(3), violation(3), late(3);  // means over the seeds
  LineChart curves{"MaxVio of each step", {"step"}, {.label = "MaxVio", .reach = 0}};
  Picture biases;
  for (size_t run = 0; run < seeds; ++run) {
    training.seed = lesson.seed + run;
    for (const Balance balance : {Balance::none, Balance::aux, Balance::bias}) {
      const auto i = size_t(balance);
      config.balance = balance;
      ModernTransformer model(config, training.seed);
      const auto [history, validation, seconds] =
          train(fmt::format("seed {}, {}", training.seed, names[i]), model, data, training);
      loss[i] += validation.loss / double(seeds);
      violation[i] += validation.max_vio / double(seeds);
      late[i] += late_max_vio(history) / double(seeds);
      if (run > 0) continue;
      curves.series.push_back({names[i], history.step, history.max_vio});
      Table rows;
      for (const Numbers& bias : history.layers.back().bias) rows.push_back(shrink(bias, 100));
      biases = draw(HeatMap{"The last layer's biases",
                            {.label = "step", .edges = {{0, double(training.steps)}}},
                            {"expert"},
                            rows,
                            Shading::sign,
                            "bias"});
    }
  }
  fmt::print("MaxVio on the validation text:\n{}", bar_chart(names, violation));
  fmt::print("MaxVio on the last tenth of training:\n{}", bar_chart(names, late));
  lesson.claim(violation[1] < violation[0] / 2 && violation[2] < violation[0] / 2,
               "Both methods cut MaxVio by more than half.");
  lesson.claim(violation[2] < violation[1], "The bias balances better than the loss.");
  lesson.claim(
      loss[2] < 1.03 * loss[1],
      "It learns the text about as well, or better: {:.3f} with the loss, {:.3f} with the bias.",
      loss[1], loss[2]);
  lesson.claim(violation[2] > 0.04,
               "On unseen text the bias gets {:.2f}, short of the paper's 0.04.", violation[2]);
  lesson.claim(late[2] < violation[2],
               "It does better on the tokens that it was steering by: {:.2f}.", late[2]);

  lesson.save("bias.svg", grid({draw(curves), biases}));
  return lesson.finish();
}
