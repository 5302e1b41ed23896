#include "lessons/lab/course/experiment.hpp"

using namespace moegrad;

// Sends each row of probabilities to its best expert, and prints what the loss makes of that.
struct Example {
  double loss, violation;
  Tensor gradient;  // of the logits
};

Example example(const Tensor& probabilities) {
  const Router router({.width = 1, .n_experts = cols(probabilities), .top_k = 1}, Rng(0));
  const Var logits = parameter(log(constant(probabilities)).value());
  Tape tape;
  const Routing routing = router.route(logits);
  const Var loss = aux_loss(routing);
  tape.backward(loss);
  fmt::print("p = {:::.3g}: counts {}, loss {:.3f}, MaxVio {:.2f}\n", to_table(probabilities),
             routing.counts, loss.item(), max_vio(routing.counts));
  return {loss.item(), max_vio(routing.counts), logits.grad()};
}

int main(int argc, char** argv) {
  ModernConfig config = small_model;
  TrainConfig training = short_training;
  double coefficient = 0.01;
  size_t tuning_steps = 300;
  Lesson lesson(argc, argv, "8. Collapse, and the auxiliary loss",
                {{"--coefficient", &coefficient, "The middle of the sweep", 1e-9},
                 {"--experts", &config.n_experts, "Experts in a layer", 2, 256},
                 {"--steps", &training.steps, "Training steps"},
                 {"--tuning-steps", &tuning_steps, "Fine-tuning steps"}});
  training.seed = lesson.seed;

  lesson.section("The loss and its gradient, for one token");
  const Example lopsided = example({{0.9, 0.1}});
  show("d loss / d logits", lopsided.gradient);
  lesson.claim(
      distance(lopsided.gradient, {{0.18, -0.18}}) < 1e-5,
      "A step against this gradient lowers the busy expert's logit, and raises the other.");

  lesson.section("Where its value misleads");
  const Example collapsed = example({{0.501, 0.499}, {0.501, 0.499}});
  lesson.claim(collapsed.loss < 1.01 && collapsed.violation == 1,
               "One expert takes every token, and the loss still reads about 1.");
  const Example uneven = example({{0.6, 0.4}, {0.6, 0.4}, {0.1, 0.9}});
  lesson.claim(uneven.loss < 1, "Uneven routing can score under 1, so even is not the minimum.");

  lesson.section("Sweep the coefficient");
  const Corpus corpus = make_corpus();
  const Dataset data = split_text(corpus.text);
  const auto new_model = [&](double weight) {
    config.moe_aux_loss_coef = weight;
    return ModernTransformer(config, lesson.seed);
  };
  std::vector<ModernTransformer> models;
  std::vector<Experiment> runs;
  std::vector<std::string> names;
  Numbers losses, violations;
  for (const double factor : {0.0, 0.1, 1.0, 10.0, 1000.0}) {
    names.push_back(fmt::format("coefficient {:g}", factor * coefficient));
    models.push_back(new_model(factor * coefficient));
    runs.push_back(train(names.back(), models.back(), data, training));
    losses.push_back(runs.back().validation.loss);
    violations.push_back(runs.back().validation.max_vio);
  }
  for (const size_t i : {0, 2})
    fmt::print("The last layer, with {}:\n{}", names[i],
               load_chart(runs[i].validation.tokens_per_expert.back()));
  lesson.claim(violations[0] > 0.75,
               "With no loss it collapses: one expert has {:.1f} times its share.",
               1 + violations[0]);
  lesson.claim(violations[2] < violations[0] && violations[3] < violations[2],
               "MaxVio is lower with {}, and lower again with {}.", names[2], names[3]);
  lesson.claim(losses[4] > 1.03 * losses[2], "With {}, the model learns the text less well.",
               names[4]);
  lesson.save("collapse.svg", draw(runs[0].history.load_lines(1, "No balancing"),
                                   runs[2].history.load_lines(1, "With the auxiliary loss")));
  lesson.save(
      "sweep.svg",
      grid({draw(BarChart{"Balance", "MaxVio", names, {{"", {}, violations}}}),
            draw(BarChart{"Quality", "validation loss, nats a byte", names, {{"", {}, losses}}})}));

  lesson.section("Fine-tune the balanced model on arithmetic alone");
  const Dataset sums = split_text(corpus.only(TextKind::arithmetic));
  const double before = evaluate(models[2], sums.validation).max_vio;
  fmt::print("  Before any tuning, MaxVio on arithmetic is {:.2f}\n", before);
  std::vector<Experiment> tuned;
  for (const double weight : {0.0, coefficient}) {
    ModernTransformer copy = new_model(weight);
    const NamedVars from = models[2].tensors(), to = copy.tensors();
    for (size_t i = 0; i < from.size(); ++i) to[i].second.set(from[i].second.value());
    training.steps = tuning_steps;
    tuned.push_back(train(weight == 0 ? "loss off" : "loss on", copy, sums, training));
    fmt::print("  tokens_per_expert in the last layer: {}\n",
               tuned.back().validation.tokens_per_expert.back());
  }
  const double off = tuned[0].validation.max_vio, on = tuned[1].validation.max_vio;
  lesson.claim(before > violations[2], "Balance on the whole mixture is not balance on one part.");
  lesson.claim(off > 1.25 * on, "MaxVio ends well higher with the loss off: {:.2f} against {:.2f}.",
               off, on);
  lesson.claim(std::abs(tuned[0].validation.loss / tuned[1].validation.loss - 1) < 0.02,
               "The two validation losses are within 2%, so they give no warning.");
  lesson.save("tuning.svg", draw(tuned[0].history.load_lines(1, "Fine-tuning, loss off"),
                                 tuned[1].history.load_lines(1, "Fine-tuning, loss on")));
  return lesson.finish();
}
