#include <numbers>

#include "lessons/lab/course/lesson.hpp"

using namespace moegrad;

// The task: which of three spiral arms does a point lie in?
Indices arms_of(const Tensor& points, double twist) {
  Indices arms;
  for (size_t i = 0; i < rows(points); ++i) {
    const double x0 = points(i, 0), x1 = points(i, 1);
    const double turns = std::atan2(x1, x0) / (2 * std::numbers::pi) + twist * std::hypot(x0, x1);
    arms.push_back(size_t(3 * (turns + 1)) % 3);
  }
  return arms;
}

int main(int argc, char** argv) {
  size_t steps = 8000, hidden = 64;
  double lr = 0.3, twist = 0.7;
  bool no_relu = false;
  Lesson lesson(argc, argv, "4. Linear, softmax, and a first network",
                {{"--steps", &steps, "Training steps"},
                 {"--hidden", &hidden, "The width of the hidden layer"},
                 {"--lr", &lr, "The learning rate", 0},
                 {"--twist", &twist, "Turns of the spiral from its centre to the edge", 0},
                 {"--no-relu", &no_relu, "Leave out the ReLU between the two layers"}});

  lesson.section("One point, by hand");
  {
    const Var x = constant({{1, 2}}), w = parameter({{1, 0}, {0, 1}, {2, -1}});
    Tape tape;
    const Var logits = linear(x, w);
    const Var loss = cross_entropy(logits, {0});  // the right class is 0
    tape.backward(loss);
    const Tensor p = softmax(logits).value();
    show("logits", logits.value());
    show("p = softmax(logits)", p);
    show("d loss / d logits", logits.grad());
    show("d loss / d w", w.grad());
    lesson.claim(std::abs(loss.item() + std::log(p(0, 0))) < 1e-6, "The loss is -ln p(0) = {:.3f}.",
                 loss.item());
    lesson.claim(distance(logits.grad(), p - Tensor{{1, 0, 0}}) < 1e-6,
                 "The logits' gradient is p, less 1 at the right class.");
  }

  const Rng rng(lesson.seed);
  const Tensor test_points = square_of_points();
  const Indices truth = arms_of(test_points, twist);
  LineChart losses{"Training", {"step"}, {.label = "cross-entropy", .reach = 0}};
  std::vector<Picture> pictures{draw_regions("The truth", truth, "arm")};

  // Trains a network, and returns the share of the test points that it then gets right.
  const auto learn = [&](const std::string& name, const auto& network, const NamedVars& weights) {
    Sgd optimiser(weights);
    Numbers curve;
    for (size_t step = 0; step < steps; ++step) {
      const Tensor points = rng.stream(step).uniform({128, 2}, -1, 1);
      Tape tape;
      const Var loss = cross_entropy(network(constant(points)), arms_of(points, twist));
      tape.backward(loss);
      optimiser.step(lr);
      curve.push_back(loss.item());
    }
    fmt::print("loss {}\n", sparkline(curve));
    losses.series.push_back({name, {}, curve});

    const Indices guesses = winners(network(constant(test_points)).value());
    pictures.push_back(draw_regions(name, guesses, "arm guessed"));
    return agreement(guesses, truth);
  };

  lesson.section("One linear layer");
  const Linear only(2, 3, rng.stream("only"), Bias::yes);
  const double straight = learn("One layer", only, only.parameters());
  lesson.claim(straight < 0.65, "Straight borders cannot follow a spiral: {:.0f}% right.",
               100 * straight);

  lesson.section("Two layers, with a bend between them");
  const Linear first(2, hidden, rng.stream("first"), Bias::yes);
  const Linear second(hidden, 3, rng.stream("second"), Bias::yes);
  const auto network = [&](const Var& x) { return second(no_relu ? first(x) : relu(first(x))); };
  const double bent = learn("Two layers", network, join({{"first", first}, {"second", second}}));
  lesson.claim(bent > 0.9, "This network learns the spiral: {:.0f}% right.", 100 * bent);

  pictures.push_back(draw(losses));
  lesson.save("spiral.svg", grid(pictures));
  return lesson.finish();
}
