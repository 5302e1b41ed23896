// A number, a list or a table, from any of the library's types, for a check to compare and to show.
#pragma once

#include "lessons/exercises/answer.hpp"

struct Numbers {
  Indices shape;
  std::vector<double> values;

  Numbers(double number);
  Numbers(std::initializer_list<double> list);
  Numbers(std::initializer_list<std::initializer_list<double>> table);
  Numbers(const Tensor& x);
  Numbers(const Var& x);
  Numbers(const Indices& list);
  Numbers(const IndexTable& table);
};

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Tensor tensor(const Numbers& numbers);
Tensor column(const Numbers& list);  // [n, 1]

// 0.5, or (1, 2), or ((1, 2), (3, 4)).
std::string show(const Numbers& numbers);

// The first place where the values differ in about their sixth digit. The shapes must be equal.
std::optional<size_t> first_difference(const Numbers& a, const Numbers& b);
bool same(const Numbers& a, const Numbers& b);
