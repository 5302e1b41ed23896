#include "lessons/exercises/harness/numbers.hpp"

Numbers::Numbers(double number) : values{number} {}

Numbers::Numbers(std::initializer_list<double> list) : shape{list.size()}, values(list) {}

Numbers::Numbers(std::initializer_list<std::initializer_list<double>> table)
    : shape{table.size(), table.begin()->size()} {
  for (const auto& line : table) values.insert(values.end(), line);
}

Numbers::Numbers(const Tensor& x)
    : shape(x.shape().begin(), x.shape().end()), values(x.data(), x.data() + x.size()) {}

Numbers::Numbers(const Var& x) : Numbers(x.value()) {}

Numbers::Numbers(const Indices& list) : shape{list.size()}, values(list.begin(), list.end()) {}

Numbers::Numbers(const IndexTable& table)
    : shape{table.shape()[0], table.shape()[1]},
      values(table.data(), table.data() + table.size()) {}

Tensor tensor(const Numbers& numbers) {
  Tensor x = zeros(Shape(numbers.shape.begin(), numbers.shape.end()));
  std::ranges::copy(numbers.values, x.data());
  return x;
}

Tensor column(const Numbers& list) {
  Numbers upright = list;
  upright.shape = {list.values.size(), 1};
  return tensor(upright);
}

std::string show(const Numbers& numbers) {
  if (numbers.values.empty()) return "()";
  const size_t width = numbers.shape.empty() ? 1 : numbers.shape.back();
  const bool table = numbers.shape.size() > 1;
  std::string text;
  for (size_t i = 0; i < numbers.values.size(); ++i) {
    if (i > 0) text += i % width == 0 ? "), (" : ", ";
    text += std::isnan(numbers.values[i]) ? "NaN" : fmt::format("{:.7g}", numbers.values[i] + 0.0);
  }
  return numbers.shape.empty() ? text : table ? "((" + text + "))" : "(" + text + ")";
}

std::optional<size_t> first_difference(const Numbers& a, const Numbers& b) {
  for (size_t i = 0; i < a.values.size(); ++i) {
    const double x = a.values[i], y = b.values[i];
    const bool close = std::isfinite(y) && std::abs(x - y) <= 1e-9 + 5e-6 * std::abs(y);
    if (!close && x != y && !(std::isnan(x) && std::isnan(y))) return i;
  }
  return {};
}

bool same(const Numbers& a, const Numbers& b) {
  return a.shape == b.shape && !first_difference(a, b);
}
