// CLI11 reads an empty value as 0 or as no value, and 010 as 8. Either would go unnoticed.
#pragma once

#include <CLI/CLI.hpp>

namespace moegrad {

inline void read_flags_strictly(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option->get_items_expected_max() == 0) continue;  // it takes no value
    const bool whole_number = option->get_type_name() == "UINT";
    const auto mend = [whole_number](std::string& value) {
      while (whole_number && value.size() > 1 && value[0] == '0' && std::isdigit(value[1] & 0xff))
        value.erase(0, 1);
      return value.empty() ? "its value is empty" : "";
    };
    option->transform(CLI::Validator(mend, ""));
  }
  for (CLI::App* command : app.get_subcommands({})) read_flags_strictly(*command);
}

}  // namespace moegrad
