#include "lessons/lab/course/experiment.hpp"

using namespace moegrad;

// The same model, with one feed-forward layer as wide as `experts` of its experts together.
ModernConfig dense_twin(ModernConfig config, size_t experts) {
  config.ffn_hidden = experts * config.hidden();
  config.n_experts = 0;
  return config;
}

// The last validation loss that a run had reached by some time.
double loss_by(const Series& curve, double seconds) {
  const size_t reached = std::ranges::upper_bound(curve.x, seconds) - curve.x.begin();
  return reached == 0 ? NAN : curve.y[reached - 1];
}

int main(int argc, char** argv) {
  ModernConfig moe = small_model;
  moe.n_experts = 16;
  moe.ffn_hidden = 32;
  TrainConfig training = short_training;
  training.steps = 800;
  std::string file;
  Lesson lesson(argc, argv, "13. An MoE against its dense twins",
                {{"--experts", &moe.n_experts, "Experts in a layer"},
                 {"--top-k", &moe.moe_top_k, "Experts for each token"},
                 {"--steps", &training.steps, "Training steps"},
                 {"--data", &file, "A text file to learn in place of the built-in corpus"}});
  training.seed = lesson.seed;
  training.eval_every = ceil_div(training.steps, 10);
  Dataset data = split_text(file.empty() ? make_corpus().text : read_text(file));
  data.validation = data.validation.substr(0, 40'000);  // it is read ten times in each run

  lesson.section("Three models");
  const std::vector<std::string> names{"MoE", "small twin", "large twin"};
  const std::array configs{moe, dense_twin(moe, moe.moe_top_k), dense_twin(moe, moe.n_experts)};
  std::vector<ModelSize> sizes;
  fmt::print("{:<14}{:>12}{:>12}{:>16}\n", "", "total", "active", "FLOPs a token");
  for (size_t i = 0; i < 3; ++i) {
    const ModelSize& size = sizes.emplace_back(model_size(configs[i]));
    fmt::print("  {:<12}{:>12}{:>12}{:>16}\n", names[i], with_commas(size.num_params()),
               with_commas(size.active_params()), with_commas(size.flops_per_token()));
  }
  lesson.claim(sizes[0].active_params() - sizes[0].routers == sizes[1].active_params() &&
                   sizes[0].num_params() - sizes[0].routers == sizes[2].num_params(),
               "Routers aside, the MoE has one twin's active size and the other's total size.");

  lesson.section("Train them on the same batches");
  LineChart by_step{"By step", {"step"}, {"validation loss"}};
  LineChart by_second{"By second", {"seconds of training"}, by_step.y};
  Numbers losses, milliseconds;
  for (size_t i = 0; i < 3; ++i) {
    ModernTransformer model(configs[i], lesson.seed);
    const auto [history, validation, seconds_a_step] = train(names[i], model, data, training);
    losses.push_back(validation.loss);
    milliseconds.push_back(1000 * seconds_a_step);
    Series curve{names[i], history.val_step, history.val_loss, Mark::line_and_dots};
    by_step.series.push_back(curve);
    for (double& x : curve.x) x *= seconds_a_step;
    by_second.series.push_back(curve);
  }
  lesson.claim(losses[0] < losses[1],
               "Step for step, the MoE beats the small twin, which does the same arithmetic.");
  lesson.claim(losses[2] < losses[0],
               "The large twin beats the MoE, with {:.1f} times its arithmetic.",
               double(sizes[2].flops_per_token()) / double(sizes[0].flops_per_token()));

  lesson.section("By the clock, which depends on your machine");
  fmt::print("Milliseconds a step:\n{}", bar_chart(names, milliseconds));
  const double budget = std::ranges::min(milliseconds) / 1000 * double(training.steps) * 1.001;
  fmt::print("The latest validation loss at {:.1f} s, when the quickest had finished:\n", budget);
  for (const Series& curve : by_second.series)
    fmt::print("  {:<12}{:.3f}\n", curve.name, loss_by(curve, budget));

  lesson.save("twins.svg", grid({draw(by_step), draw(by_second)}));
  return lesson.finish();
}
