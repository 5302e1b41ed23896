#include "lessons/lab/course/lesson.hpp"

using namespace moegrad;

// An op of our own. It computes its output, and leaves a note on how to go back: dz = dy 2z.
Var square(const Var& z) {
  return record("square", {z}, z.value() * z.value(),
                [z](const Tensor& dy) { z.add_grad(dy * (z.value() + z.value())); });
}

Var number(double value) { return parameter(Tensor(Scalar(value))); }
Scalar slope(const Var& value) { return value.grad().flat(0); }

int main(int argc, char** argv) {
  double w_start = 3, x_start = 4;
  bool pause = false;
  Lesson lesson(argc, argv, "2. The tape",
                {{"--w", &w_start, "The value of w", -1e3, 1e3},
                 {"--x", &x_start, "The value of x", -1e3, 1e3},
                 {"--pause", &pause, "Wait for Enter after each step of backward"}});

  lesson.section("Forward: compute, and record");
  const Var w = number(w_start), x = number(x_start);
  Tape tape;
  const Profile profile(tape, {{"w", w}, {"x", x}});
  const Var y = w * x;
  const Var z = y + w;  // w is used a second time
  const Var loss = square(z);

  const NamedVars names{{"w", w}, {"x", x}, {"y", y}, {"z", z}, {"loss", loss}};
  for (const auto& [name, value] : names) fmt::print("  {} = {}\n", name, value.item());
  fmt::print(
      "The tape as a table. #1 is the output of op 1, and [] is the shape of one number.\n{}",
      profile.table());
  lesson.claim(tape.ops().size() == 3, "Three ops ran, so the tape has three entries.");
  lesson.save("tape.dot", to_graphviz(tape, names));
  const std::vector<Op> ops = tape.ops();  // a copy to draw, because backward empties the tape

  lesson.section("Backward: replay from the end");
  fmt::print("Each column is d loss / d that value, so far.\n{:<16}", "");
  for (const auto& [name, value] : names) fmt::print("{:>9}", name);
  Numbers w_so_far;
  tape.watch = [&](Pass, const Op& op) {
    fmt::print("\n  after {:<8}", op.name);
    for (const auto& [name, value] : names) fmt::print("{:>9.6g}", slope(value));
    w_so_far.push_back(slope(w));
    if (pause) std::getchar();
  };
  tape.backward(loss);
  fmt::print("\n");
  lesson.claim(w_so_far[1] == slope(z) && w_so_far[2] != w_so_far[1],
               "w was used twice, and each use changed its gradient: {} + {}.", w_so_far[1],
               w_so_far[2] - w_so_far[1]);
  lesson.save("tape.svg", draw_tape(ops, names));

  lesson.section("A tape is used once");
  std::string complaint;
  try {
    tape.backward(loss);
  } catch (const Error& error) {
    complaint = error.what();
  }
  lesson.claim(!complaint.empty(), "A second backward is refused: \"{}\".", complaint);

  lesson.section("The tape agrees with calculus");
  Rng rng(lesson.seed);
  double worst = 0;
  for (size_t trial = 0; trial < 100; ++trial) {
    const Var a = number(rng.uniform()), b = number(rng.uniform());
    Tape fresh;
    fresh.backward(square(a * b + a));
    const double by_hand = 2 * (a.item() * b.item() + a.item()) * (b.item() + 1);
    worst = std::max(worst, std::abs(slope(a) - by_hand));
  }
  lesson.claim(worst < 1e-5,
               "At 100 random points, d loss / d w is 2 (w x + w)(x + 1), to within {:.1e}.",
               worst);
  return lesson.finish();
}
