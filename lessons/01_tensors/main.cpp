#include "lessons/lab/course/lesson.hpp"

using namespace moegrad;

Picture picture_of(const std::string& title, const Tensor& x) {
  return draw(HeatMap{fmt::format("{}: {}", title, x.shape()), {"column"}, {"row"}, to_table(x)});
}

int main(int argc, char** argv) {
  size_t height = 3, width = 4;
  Lesson lesson(argc, argv, "1. Tensors, shapes and broadcasting",
                {{"--rows", &height, "The length of the column a", 1, 100},
                 {"--columns", &width, "The length of the row b", 1, 100}});

  lesson.section("A tensor is a list of numbers and a shape");
  const Tensor x{{1, 2, 3}, {4, 5, 6}};  // two tokens, each described by three numbers
  show("x", x);
  fmt::print("In memory: {}\n", fmt::join(x.storage(), " "));
  lesson.claim(x(1, 2) == x.flat(1 * 3 + 2), "x(1, 2) is element 1 * 3 + 2 of the list: {}.",
               x(1, 2));

  lesson.section("Arithmetic goes element by element");
  show("x * x", x * x);

  lesson.section("A smaller shape is repeated to fit");
  const Tensor shift{10, 20, 30};  // [3]: one number for each column
  Tensor weight{2, 10};
  weight.reshape({2, 1});  // the same list as a column: one number for each token
  show("shift", shift);
  show("x + shift", x + shift);
  show("weight", weight);
  show("weight * x", weight * x);
  lesson.claim(distance(weight * x, {{2, 4, 6}, {40, 50, 60}}) == 0,
               "A column of weights scales each token by its own number.");

  lesson.section("Both sides can be repeated");
  Tensor a = zeros({height, 1}), b = zeros({width});
  for (size_t i = 0; i < height; ++i) a(i, 0) = Scalar(10 * (i + 1));
  for (size_t j = 0; j < width; ++j) b(j) = Scalar(j + 1);
  const Shape both = common_shape("add", a.shape(), b.shape());
  const Tensor wide_a = repeat_to(a, both), tall_b = repeat_to(b, both);
  show("a", a);
  show("b", b);
  show("a + b", a + b);
  lesson.claim(distance(a + b, wide_a + tall_b) == 0,
               "Adding {} to {} is the same as repeating both to {} first.", a.shape(), b.shape(),
               both);

  lesson.section("Shapes that do not fit, and shapes that fit by mistake");
  std::string complaint;
  try {
    common_shape("add", {2, 3}, {2});
  } catch (const Error& error) {
    complaint = error.what();
  }
  lesson.claim(!complaint.empty(), "[2, 3] + [2] is refused: \"{}\".", complaint);

  const Tensor answers{1, 2, 3};
  Tensor guesses = answers;  // every guess is right,
  guesses.reshape({3, 1});   // but they come as a column
  const Tensor errors = guesses - answers;
  show("guesses - answers", errors);
  lesson.claim(errors.size() == 9, "[3, 1] - [3] is not refused. It gives {} errors for 3 guesses.",
               errors.size());

  lesson.section("Summing is the reverse of repeating");
  // If each element of a + b has a price, what is it worth to raise b(0) by 1?
  const Tensor prices = Rng(lesson.seed).uniform(both, 0, 1);
  const auto worth = [&](const Tensor& row) { return sum_to(prices * (a + row), {}).flat(0); };
  Tensor raised = b;
  raised(0) += 1;
  const Tensor totals = sum_to(prices, b.shape());
  show("prices", prices);
  show("prices, summed to b's shape", totals);
  const Scalar gain = worth(raised) - worth(b);
  lesson.claim(std::abs(gain - totals(0)) < 1e-5 * worth(b),
               "Raising b(0) by 1 gains {:.3f}: the sum of the prices of its {} copies.", gain,
               height);

  lesson.save("broadcast.svg",
              grid({picture_of("a", a), picture_of("a, repeated", wide_a), picture_of("b", b),
                    picture_of("b, repeated", tall_b), picture_of("a + b", a + b)}));
  return lesson.finish();
}
