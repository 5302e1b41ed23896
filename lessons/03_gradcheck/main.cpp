#include "lessons/lab/course/lesson.hpp"

using namespace moegrad;

static_assert(is_float64);  // this line asks for the float64 build

// Two estimates of the slope of e^x, in the precision T. Each returns its relative error.
template <class T>
double one_sided_error(T x, T h) {
  return std::abs((std::exp(x + h) - std::exp(x)) / h / std::exp(double(x)) - 1);
}
template <class T>
double central_error(T x, T h) {
  return std::abs((std::exp(x + h) - std::exp(x - h)) / (2 * h) / std::exp(double(x)) - 1);
}

// Softmax with a bug. The average of dp should be weighted by p, and here it is a plain mean.
Var buggy_softmax(const Var& z) {
  const Tensor p = softmax(constant(z.value())).value();
  return record("buggy_softmax", {z}, p, [z, p](const Tensor& dp) {
    const Tensor average = mean(constant(dp), 1).value();
    z.add_grad(p * (dp - average));
  });
}

int main(int argc, char** argv) {
  GradcheckOptions options;
  double spread = 1;
  Lesson lesson(argc, argv, "3. Checking gradients",
                {{"--step", &options.step, "gradcheck's step size h", 1e-300},
                 {"--spread", &spread, "How far apart softmax's inputs are", 0}});

  lesson.section("The error against the step size, for the slope of e^x at 1");
  Numbers steps, one_sided, central, central32;
  fmt::print("{:>8}{:>12}{:>12}{:>22}\n", "h", "one-sided", "central", "central, in float32");
  for (int power = 1; power <= 13; ++power) {
    const double h = std::pow(10, -power);
    steps.push_back(h);
    one_sided.push_back(one_sided_error<double>(1, h));
    central.push_back(central_error<double>(1, h));
    central32.push_back(central_error<float>(1, float(h)));
    fmt::print("{:>8.0e}{:>12.1e}{:>12.1e}{:>22.1e}\n", h, one_sided.back(), central.back(),
               central32.back());
  }
  const double one_sided_gain = one_sided[1] / one_sided[2], central_gain = central[1] / central[2];
  lesson.claim(std::abs(one_sided_gain - 10) < 1 && std::abs(central_gain - 100) < 10,
               "A step 10 times smaller cuts one error {:.0f} times, and the other {:.0f} times.",
               one_sided_gain, central_gain);
  const double best = std::ranges::min(central), best32 = std::ranges::min(central32);
  lesson.claim(central.back() > 1000 * best,
               "Too small a step is bad too: the error climbs from {:.0e} back to {:.0e}.", best,
               central.back());
  lesson.claim(best32 > 1000 * best, "In float32 it never gets below {:.0e}.", best32);
  lesson.save("error.svg",
              draw(LineChart{"Estimating the slope of e^x at 1",
                             {"step h", true},
                             {"relative error", true},
                             {{"one-sided", steps, one_sided, Mark::line_and_dots},
                              {"central", steps, central, Mark::line_and_dots},
                              {"central, float32", steps, central32, Mark::line_and_dots}}}));

  lesson.section("A weak check: add up the outputs");
  const Var z = parameter(Rng(lesson.seed).normal({2, 3}, spread));
  show("z", z.value());
  show("softmax(z)", softmax(z).value());
  const auto weak = gradcheck([&] { return sum(buggy_softmax(z)); }, {{"z", z}}, options);
  lesson.claim(weak.passed, "The weak check passes the bug: \"{}\"", weak.message);
  lesson.claim(distance(z.grad(), zeros(z.shape())) < 1e-12,
               "Each row adds up to 1 whatever z is, so it only compared zeros with zeros.");

  lesson.section("A strong check: give each output a random weight");
  const auto strong = gradcheck([&] { return buggy_softmax(z); }, {{"z", z}}, options);
  lesson.claim(!strong.passed, "The strong check catches the bug: \"{}\"", strong.message);
  const auto library = gradcheck([&] { return softmax(z); }, {{"z", z}}, options);
  lesson.claim(library.passed, "It passes the library's softmax: \"{}\"", library.message);
  return lesson.finish();
}
