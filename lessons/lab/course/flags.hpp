// A lesson's command line. It is the same in both precisions, so CLI11 is compiled only once.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace moegrad {

// The variable's value is the flag's default.
struct Flag {
  std::string name;
  std::variant<std::size_t*, double*, bool*, std::string*> variable;
  std::string help;
  double least = 1, most = 1e6;  // for a number
};

// Sets the variables, or throws. Returns the text to show if --help was given, and otherwise "".
std::string parse_flags(int argc, char** argv, const std::string& title,
                        const std::vector<Flag>& flags);

}  // namespace moegrad
