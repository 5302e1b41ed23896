#include "lessons/lab/terminal.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

namespace moegrad::inline MOEGRAD_PRECISION {

std::string printable(std::string_view bytes) {
  using nlohmann::json;
  const std::string text =
      json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned char byte = text[i], next = text[i + 1];
    if (byte == 0x7f) {
      shown += "␡";
    } else if (byte < 0x20 && byte != '\n' && byte != '\t') {
      shown += {'\xe2', '\x90', char(0x80 + byte)};  // U+2400 + byte
    } else if (byte == 0xc2 && next < 0xa0) {        // U+0080 to U+009F have no pictures
      shown += "�";
      ++i;
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string with_commas(size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string abbreviated(size_t number) {
  constexpr std::array suffixes{"", "K", "M", "B", "T", "Q"};
  auto value = double(number);
  size_t thousands = 0;
  for (; value >= 999.5 && thousands + 1 < suffixes.size(); ++thousands) value /= 1000;
  return fmt::format("{:.3g}{}", value, suffixes[thousands]);
}

std::string load_chart(const Counts& counts) {
  constexpr std::array eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr size_t height = 3, most_bars = 64;
  const double top = double(std::max<size_t>(1, std::ranges::max(counts)));
  const double even = double(std::reduce(counts.begin(), counts.end())) / double(counts.size());
  const bool wide = counts.size() <= 24;

  std::string chart;
  for (size_t first = 0; first < counts.size(); first += most_bars) {
    const size_t end = std::min(counts.size(), first + most_bars);
    for (size_t line = height; line-- > 0;) {
      chart +=
          line == height - 1 ? fmt::format("{:>6.1f}x │", top / std::max(even, 1e-9)) : "        │";
      for (size_t e = first; e < end; ++e) {
        const double filled = std::round(8 * (height * double(counts[e]) / top - double(line)));
        const char* bar = eighths[size_t(std::clamp(filled, 0.0, 8.0))];
        chart += wide ? fmt::format(" {0}{0}", bar) : bar;
      }
      chart += '\n';
    }
    chart += " expert  ";
    for (size_t e = first; e < end; e += wide ? 1 : 8)
      chart += wide ? fmt::format("{:>3}", e) : fmt::format("{:<8}", e);
    chart += '\n';
  }
  return chart;
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
