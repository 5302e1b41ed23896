#include "lessons/lab/plot.hpp"

#include <cmath>
#include <numeric>

#include "lessons/lab/terminal.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {
namespace {

constexpr double chart_width = 480, right_edge = chart_width - 20, letter_width = 7;

constexpr std::string_view style_sheet =
    ".plot{--paper:#fff;--ink:#1f2328;--rule:#d8dde3;font:13px system-ui,sans-serif}"
    "@media(prefers-color-scheme:dark){.plot{--paper:#14181e;--ink:#e6edf3;--rule:#353c45}}"
    ".plot text{fill:var(--ink);text-anchor:middle}.plot path{fill:none;stroke-linejoin:round}"
    ".plot .start{text-anchor:start}.plot .end{text-anchor:end}.plot .bold{font-weight:600}"
    ".plot .dark{fill:#000}.plot .light{fill:#fff}.plot .paper{fill:var(--paper)}"
    ".plot .rule{stroke:var(--rule)}.plot .ink{stroke:var(--ink)}";

// Cynthia Brewer's RdBu and Blues (colorbrewer2.org), both safe for colour-blind readers.
constexpr std::array blue_to_red{"#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7",
                                 "#fddbc7", "#f4a582", "#d6604d", "#b2182b"};
constexpr std::array blues{"#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6",
                           "#4292c6", "#2171b5", "#08519c", "#08306b"};

std::string short_number(double value) {
  const double size = std::abs(value);
  if (size >= 1e4 && size < 1e15) return (value < 0 ? "-" : "") + abbreviated(size_t(size));
  return fmt::format("{:.4g}", value + 0.0);  // adding 0 turns -0 into 0
}

// Up to nine multiples of 1, 2 or 5 times a power of ten.
Numbers round_values(double from, double to, double least_gap) {
  const double rough = std::max((to - from) / 8, least_gap);
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double gap = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
  Numbers values;
  for (int i = 0; i < 9; ++i)
    if (const double value = (std::ceil(from / gap) + i) * gap; value <= to)
      values.push_back(value);
  return values;
}

// Maps values from `low` to `high` onto the picture, from `start` to `end`.
struct Scale {
  double start, end;
  bool log = false;
  double low = INFINITY, high = -INFINITY;  // their logarithms, on a log scale

  double warp(double value) const { return log ? std::log10(value) : value; }
  bool shows(double value) const { return std::isfinite(warp(value)); }
  double operator()(double value) const {
    return start + (end - start) * (warp(value) - low) / (high - low);
  }
  void include(double value) {
    if (!shows(value)) return;
    low = std::min(low, warp(value));
    high = std::max(high, warp(value));
  }
  void pad(double fraction) {
    if (low > high) low = high = 0;
    const bool flat = high - low <= 1e-9 * std::abs(high);
    const double margin = flat ? std::max(1.0, std::abs(high) / 10) : fraction * (high - low);
    if (low != 0 || log) low -= margin;
    high += margin;
  }

  // A few round values, at least `least_gap` apart.
  Numbers ticks(double least_gap = 0) const {
    if (!log) return round_values(std::min(low, high), std::max(low, high), least_gap);
    if (high - low < 0.8) return round_values(std::pow(10, low), std::pow(10, high), 0);
    Numbers values;
    for (const double power : round_values(std::floor(low), high, 1))
      for (const double digit : high - low < 2.7 ? Numbers{1, 2, 5} : Numbers{1})
        if (const double at = power + std::log10(digit); at >= low && at <= high)
          values.push_back(std::pow(10, at));
    return values;
  }
};

void rectangle(Picture& p, double x, double y, double width, double height, const char* colour) {
  p.shapes +=
      fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x, y,
                  width, height, colour);
}

void path(Picture& p, std::string_view moves, std::string_view attributes) {
  p.shapes += fmt::format("<path d=\"{}\" {}/>\n", moves, attributes);
}

// A picture grows downwards as its parts are added.
Picture titled(const std::string& title) {
  Picture p{title, chart_width, 28};
  p.write(12, 20, title, "start bold");
  return p;
}

// After the eighth colour, the colours come round again with dashes.
std::string pen(size_t i, Mark mark, double width) {
  if (mark == Mark::reference) return R"(class="ink" stroke-dasharray="5 4")";
  return fmt::format(R"(stroke="{}" stroke-width="{}"{})", palette[i % palette.size()], width,
                     i < palette.size() ? "" : R"( stroke-dasharray="6 3")");
}

void add_legend(Picture& p, const std::vector<Series>& all, double thickness) {
  double x = chart_width;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].name.empty()) continue;
    const double width = 40 + letter_width * double(all[i].name.size());
    if (x + width > chart_width) x = 12, p.height += 18;
    path(p, fmt::format("M{} {}h18", x, p.height - 8), pen(i, all[i].mark, thickness));
    p.write(x + 23, p.height - 4, all[i].name, "start");
    x += width;
  }
  p.height += 10;
}

void add_axis_labels(Picture& p, const Scale& x, const Scale& y, const std::string& x_label,
                     const std::string& y_label) {
  const double bottom = std::max(y.start, y.end);
  p.write((x.start + x.end) / 2, bottom + 36, x_label);
  p.shapes += R"svg(<g transform="rotate(-90)">)svg";
  p.write(-(y.start + y.end) / 2, 16, y_label);
  p.shapes += "</g>";
  p.height = bottom + 46;
}

void add_x_ticks(Picture& p, const Scale& x, const Scale& y) {
  for (const double tick : x.ticks()) {
    path(p, fmt::format("M{:.1f} {}V{}", x(tick), y.start, y.end), R"(class="rule")");
    p.write(x(tick), std::max(y.start, y.end) + 17, short_number(tick));
  }
}

// The series with its x filled in, and no more points than the picture can show.
Series thinned(Series s) {
  if (s.x.empty()) {
    s.x.resize(s.y.size());
    std::iota(s.x.begin(), s.x.end(), 1);
  }
  require(s.x.size() == s.y.size() && s.low.size() == s.high.size() &&
              (s.low.empty() || s.low.size() == s.y.size()),
          "plot: the lists of series '{}' differ in length", s.name);
  if (s.mark != Mark::dots)
    for (Numbers* values : {&s.x, &s.y, &s.low, &s.high}) *values = shrink(*values, 200);
  return s;
}

void add_series(Picture& p, const Series& s, size_t colour, const Scale& x, const Scale& y) {
  if (s.mark == Mark::reference)
    return path(p, fmt::format("M{} {:.1f}H{}", x.start, y(s.y.at(0)), x.end), pen(0, s.mark, 1));
  std::string line, dots, below, above;
  for (size_t i = 0; i < s.y.size(); ++i) {
    if (!x.shows(s.x[i]) || !y.shows(s.y[i])) continue;
    const auto point = [&](double v) { return fmt::format("{:.1f},{:.1f} ", x(s.x[i]), y(v)); };
    line += point(s.y[i]);
    dots += "M" + point(s.y[i]) + "h0";
    if (s.low.empty() || !y.shows(s.low[i])) continue;
    below += point(s.low[i]);
    above.insert(0, point(s.high[i]));
  }
  if (line.empty()) return;
  if (!below.empty())
    p.shapes += fmt::format(R"(<polygon points="{}{}" fill="{}" stroke="{}" opacity=".3"/>)", below,
                            above, palette[colour % 8], palette[colour % 8]);
  if (s.mark != Mark::dots) path(p, "M" + line, pen(colour, s.mark, 1.8));
  if (s.mark == Mark::dots || s.y.size() == 1 || (s.mark != Mark::line && s.y.size() <= 50))
    path(p, dots, pen(colour % 8, s.mark, 6) + R"( stroke-linecap="round")");
}

// A heat map's colours, and which of them a value gets.
struct Shades {
  Shading shading;
  double top;  // the largest size of any cell

  size_t count() const {
    return shading == Shading::category ? size_t(std::min(top + 1, 8.0)) : blues.size();
  }
  const char* colour(size_t shade) const {
    if (shading == Shading::category) return palette.at(shade);
    return (shading == Shading::amount ? blues : blue_to_red).at(shade);
  }
  size_t of(double value) const {
    const double shade = shading == Shading::amount  ? 8 * value / top
                         : shading == Shading::sign  ? 4 + 4 * value / top
                         : shading == Shading::ratio ? 4 + 2 * std::log2(value)
                                                     : std::fmod(value, 8);
    return shade > 0 ? size_t(std::lround(std::min(shade, 8.0))) : 0;
  }
  bool is_dark(size_t shade) const {
    return shade > 5 || (shade == 0 && shading != Shading::amount);
  }
  std::string label(size_t shade) const {
    if (shading == Shading::category) return std::to_string(shade);
    if (shading == Shading::ratio) return std::array{"≤¼", "½", "1", "2", "≥4"}.at(shade / 2);
    const double part = double(shade) / 8;
    return fmt::format("{:.3g}", top * (shading == Shading::amount ? part : 2 * part - 1));
  }
};

void add_key(Picture& p, const Shades& shades, const std::string& name) {
  const size_t every = shades.shading == Shading::category ? 1
                       : shades.shading == Shading::ratio  ? 2
                                                           : 4;
  const double left = right_edge - 8 - 22 * double(shades.count());
  p.write(left - 10, p.height + 12, name, "end");
  for (size_t shade = 0; shade < shades.count(); ++shade) {
    const double x = left + 22 * double(shade);
    rectangle(p, x, p.height + 2, 22, 11, shades.colour(shade));
    if (shade % every == 0) p.write(x + 11, p.height + 27, shades.label(shade));
  }
  p.height += 36;
}

// Calls label(place, text) for the side's names, or else for round values along it.
void label_side(const Side& side, Scale scale, size_t cells,
                const std::function<void(double, const std::string&)>& label) {
  scale.low = side.edges ? side.edges->front() : -0.5;
  scale.high = side.edges ? side.edges->back() : double(cells) - 0.5;
  for (size_t i = 0; i < side.names.size(); ++i) label(scale(double(i)), side.names[i]);
  if (side.names.empty() && scale.low != scale.high)
    for (const double tick : scale.ticks(side.edges ? 0 : 1))
      label(scale(tick), short_number(tick));
}

double room_for(const std::vector<std::string>& names) {
  size_t longest = 0;
  for (const std::string& name : names) longest = std::max(longest, name.size());
  return std::clamp(30 + letter_width * double(longest), 64.0, chart_width / 2);
}

// The y axis also has room for the lines of `neighbour`.
Picture draw_beside(const LineChart& chart, const LineChart& neighbour) {
  Picture p = titled(chart.title);
  add_legend(p, chart.series, 3);
  Scale x{70, right_edge, chart.x.log}, y{p.height + 200, p.height, chart.y.log};
  std::vector<Series> all;
  for (const Series& series : chart.series) {
    const Series& s = all.emplace_back(thinned(series));
    if (s.mark != Mark::reference)
      for (const double value : s.x) x.include(value);
    for (const Numbers* values : {&s.y, &s.low, &s.high})
      for (const double value : *values) y.include(value);
  }
  for (const Series& series : neighbour.series)
    for (const double value : thinned(series).y) y.include(value);
  x.include(chart.x.reach.value_or(NAN));
  y.include(chart.y.reach.value_or(NAN));
  x.pad(0.02);
  y.pad(0.04);

  add_x_ticks(p, x, y);
  for (const double tick : y.ticks()) {
    path(p, fmt::format("M{} {:.1f}H{}", x.start, y(tick), x.end), R"(class="rule")");
    p.write(x.start - 6, y(tick) + 4, short_number(tick), "end");
  }
  for (size_t i = 0; i < all.size(); ++i) add_series(p, all[i], i, x, y);
  add_axis_labels(p, x, y, chart.x.label + (x.log ? " (log scale)" : ""),
                  chart.y.label + (y.log ? " (log scale)" : ""));
  return p;
}

}  // namespace

Picture draw(const LineChart& chart) { return draw_beside(chart, {}); }

Picture draw(const LineChart& left, const LineChart& right) {
  return grid({draw_beside(left, right), draw_beside(right, left)});
}

Picture draw(const BarChart& chart) {
  Picture p = titled(chart.title);
  add_legend(p, chart.series, 10);
  Numbers totals(chart.rows.size());
  Scale x{room_for(chart.rows), right_edge, false, 0, 0};
  const Scale y{p.height, p.height + 28 * double(totals.size())};
  for (size_t row = 0; row < totals.size(); ++row) {
    for (const Series& part : chart.series) totals[row] += part.y.at(row);
    x.include(totals[row]);
  }
  x.pad(0.18);  // room for the totals
  add_x_ticks(p, x, y);
  for (size_t row = 0; row < totals.size(); ++row) {
    const double top = y.start + 28 * double(row) + 5;
    double left = x(0);
    for (size_t i = 0; i < chart.series.size(); ++i) {
      const double width = x(chart.series[i].y[row]) - x(0);
      rectangle(p, std::min(left, left + width), top, std::abs(width), 18, palette[i % 8]);
      left += width;
    }
    p.write(x.start - 6, top + 14, chart.rows[row], "end");
    p.write(std::max(left, x(0)) + 5, top + 14, short_number(totals[row]), "start");
  }
  add_axis_labels(p, x, y, chart.label, "");
  return p;
}

Picture draw(const HeatMap& map) {
  const size_t rows = map.cells.size(), columns = rows ? map.cells[0].size() : 0;
  require(columns > 0, "plot: the heat map '{}' has no cells", map.title);
  Shades shades{map.shading, 0};
  for (const Numbers& row : map.cells) {
    require(row.size() == columns, "plot: the rows of '{}' differ in length", map.title);
    for (const double value : row) shades.top = std::max(shades.top, std::abs(value));
  }
  Picture p = titled(map.title);
  add_key(p, shades, map.key);
  const double left = room_for(map.y.names);
  const Scale x{left, map.x.edges ? right_edge : std::min(right_edge, left + 80 * double(columns))};
  const Scale y{p.height,
                p.height + std::min(26 * double(rows), rows > 64 || map.y.edges ? 256. : 208)};
  const double width = (x.end - x.start) / double(columns),
               height = (y.end - y.start) / double(rows);

  // One path for each colour, with a stroke for each run of cells, keeps a large map small.
  std::vector<std::string> runs(blues.size());
  for (size_t row = 0; row < rows; ++row) {
    const auto shade = [&](size_t column) { return shades.of(map.cells[row][column]); };
    for (size_t first = 0, end = 1; first < columns; first = end++) {
      while (end < columns && shade(end) == shade(first)) ++end;
      runs[shade(first)] += fmt::format("M{} {}h{}", first, row, end - first);
    }
  }
  p.shapes +=
      fmt::format(R"svg(<g shape-rendering="crispEdges" transform="matrix({} 0 0 {} {} {})">)svg",
                  width, height, x.start, y.start + height / 2);
  for (size_t shade = 0; shade < runs.size(); ++shade)
    if (!runs[shade].empty())
      path(p, runs[shade], fmt::format("stroke=\"{}\"", shades.colour(shade)));
  p.shapes += "</g>";
  path(p, fmt::format("M{0} {1}H{2}V{3}H{0}z", x.start, y.start, x.end, y.end), R"(class="rule")");

  if (width >= 38 && height >= 16 && !map.x.edges)
    for (size_t row = 0; row < rows; ++row)
      for (size_t column = 0; column < columns; ++column) {
        const double value = map.cells[row][column];
        p.write(x.start + width * (double(column) + 0.5),
                y.start + height * (double(row) + 0.5) + 4,
                short_number(std::round(100 * value) / 100),
                shades.is_dark(shades.of(value)) ? "light" : "dark");
      }
  label_side(map.x, x, columns, [&](double at, auto& text) { p.write(at, y.end + 17, text); });
  label_side(map.y, y, rows,
             [&](double at, auto& text) { p.write(x.start - 6, at + 4, text, "end"); });
  add_axis_labels(p, x, y, map.x.label, map.y.label);
  return p;
}

Picture grid(const std::vector<Picture>& pictures, size_t columns) {
  Picture all;
  double left = 0, top = 0;
  for (size_t i = 0; i < pictures.size(); ++i) {
    if (i % columns == 0) left = 0, top = all.height;
    all.title += (i ? ". " : "") + pictures[i].title;
    all.shapes +=
        fmt::format("<g transform=\"translate({} {})\">{}</g>", left, top, pictures[i].shapes);
    left += pictures[i].width;
    all.width = std::max(all.width, left);
    all.height = std::max(all.height, top + pictures[i].height);
  }
  return all;
}

void Picture::write(double x, double y, std::string_view text, std::string_view style) {
  shapes += fmt::format(R"(<text x="{:.0f}" y="{:.0f}" class="{}">{}</text>)", x, y, style,
                        escaped(text));
}

std::string Picture::svg() const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" aria-label="{0}" )"
      R"(width="{1}" height="{2}" viewBox="0 0 {1} {2}"><style>{3}</style>)"
      R"(<rect class="paper" width="{1}" height="{2}"/>{4}</svg>)"
      "\n",
      escaped(title), width, height, style_sheet, shapes);
}

Numbers shrink(const Numbers& values, size_t most) {
  if (values.size() <= most) return values;
  Numbers means(most);
  for (size_t i = 0; i < most; ++i) {
    const size_t first = i * values.size() / most, end = (i + 1) * values.size() / most;
    for (size_t j = first; j < end; ++j) means[i] += values[j] / double(end - first);
  }
  return means;
}

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char letter : printable(bytes))
    text += std::string_view("<>&\"'").find(letter) == std::string_view::npos
                ? std::string{letter}
                : fmt::format("&#{};", int(letter));
  return text;
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
