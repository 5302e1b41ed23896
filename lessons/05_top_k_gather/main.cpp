#include "lessons/lab/course/lesson.hpp"

using namespace moegrad;

// Each token keeps its k likeliest experts, and adds up their answers, each times its weight.
// p and answers are [tokens, experts], and the result is [tokens, 1].
Var mix(const Var& p, const Var& answers, size_t k, bool renormalise) {
  const IndexTable chosen = top_k(p.value(), k);  // plain numbers: not on the tape
  Var weights = gather(p, chosen);
  if (renormalise) weights = weights / sum(weights, 1);
  return sum(weights * gather(answers, chosen), 1);
}

int main(int argc, char** argv) {
  size_t k = 1, steps = 300;
  double lr = 1;
  Lesson lesson(argc, argv, "5. Top-k and gather",
                {{"--top-k", &k, "Experts for each token, in sections 2 and 3", 1, 4},
                 {"--steps", &steps, "Training steps"},
                 {"--lr", &lr, "The learning rate", 0}});

  lesson.section("What gradient gets past a choice?");
  const Tensor logits = log(constant({{4, 3, 2, 1}})).value();  // so p is 0.4, 0.3, 0.2, 0.1
  const Var answers = constant({{1, 3, 5, 7}});
  const auto gradients = [&](size_t kept, bool renormalise) {
    const Var z = parameter(logits);
    Tape tape;
    const Var p = softmax(z), y = mix(p, answers, kept, renormalise);
    tape.backward(y);
    fmt::print("k = {}, {}: y = {:.3f}\n  dy/dp {:7.3f}\n  dy/dz {:7.3f}\n", kept,
               renormalise ? "renormalised" : "raw", y.item(), fmt::join(p.grad().storage(), ""),
               fmt::join(z.grad().storage(), ""));
    return std::pair{p.grad(), z.grad()};
  };
  const auto [dp, dz] = gradients(2, false);
  lesson.claim(distance(dp, {{1, 3, 0, 0}}) == 0, "Only the chosen probabilities get a gradient.");
  lesson.claim(dz(0, 2) < -0.1 && dz(0, 3) < -0.1, "Softmax passes it on to the other logits too.");
  const Scalar part = 24.0 / 49;
  lesson.claim(distance(gradients(2, true).second, {{-part, part, 0, 0}}) < 1e-5,
               "Renormalised, the two chosen experts compete only with each other.");
  lesson.claim(distance(gradients(1, true).second, zeros({1, 4})) < 1e-6,
               "Renormalised at k = 1, the weight is p / p = 1, and no gradient is left.");

  lesson.section("Slide one logit");
  LineChart slide{fmt::format("The output at k = {}", k), {"logit of expert 1"}, {"y"}};
  LineChart learning{
      "Training the router", {"step"}, {.label = "% to the right expert", .reach = 0}};
  for (const bool renormalise : {false, true}) {
    Series line{renormalise ? "renormalised" : "raw", {}, {}, Mark::dots};
    for (int i = -10; i <= 35; ++i) {
      Tensor z = logits;
      z(0, 1) = Scalar(i) / 10;
      line.x.push_back(z(0, 1));
      line.y.push_back(mix(softmax(constant(z)), answers, k, renormalise).item());
    }
    fmt::print("{:<14}y {}\n", line.name, sparkline(line.y));
    slide.series.push_back(line);
  }

  lesson.section("Train a router");
  // A token is four random numbers. The expert at its largest answers 1, and the others -1.
  const Rng rng(lesson.seed);
  const Var x = constant(rng.stream("tokens").normal({512, 4}));
  const Indices right = winners(x.value());
  Tensor replies = full(x.shape(), -1);
  for (size_t t = 0; t < right.size(); ++t) replies(t, right[t]) = 1;

  for (const bool renormalise : {false, true}) {
    const Linear router(4, 4, rng.stream("router"));  // the same start both times
    Sgd optimiser(router.parameters());
    Series curve{renormalise ? "renormalised" : "raw"};
    for (size_t step = 0; step < steps; ++step) {
      Tape tape;
      const Var p = softmax(router(x));
      const Var error = mix(p, constant(replies), k, renormalise) - 1;  // we want the answer 1
      tape.backward(mean(error * error));
      optimiser.step(lr);
      curve.y.push_back(100 * agreement(winners(p.value()), right));
    }
    fmt::print("{:<14}% right {}\n", curve.name, sparkline(curve.y));
    learning.series.push_back(curve);
  }
  const Numbers &raw = learning.series[0].y, &renormalised = learning.series[1].y;
  lesson.claim(raw.back() > 90, "With raw weights the router learns: {:.0f}% right.", raw.back());
  lesson.claim(std::abs(renormalised.back() - renormalised.front()) < 1,
               "Renormalised, it stays where it began: from {:.0f}% to {:.0f}%.",
               renormalised.front(), renormalised.back());

  lesson.save("choice.svg", grid({draw(slide), draw(learning)}));
  return lesson.finish();
}
