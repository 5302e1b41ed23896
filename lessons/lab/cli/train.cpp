#include <fstream>
#include <nlohmann/json.hpp>

#include "lessons/lab/cli/commands.hpp"
#include "lessons/lab/cli/progress.hpp"
#include "lessons/lab/corpus.hpp"
#include "lessons/lab/report/report.hpp"
#include "lessons/lab/terminal.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {
namespace {

namespace fs = std::filesystem;

Dataset load_data(const TrainOptions& options) {
  std::string text = options.data ? read_text(*options.data) : make_corpus().text;
  if (options.val_data) return {std::move(text), read_text(*options.val_data)};
  return split_text(std::move(text));
}

// The folder that was asked for, if nothing is in it, or else the first free runs/N.
fs::path new_run_folder(const std::optional<std::string>& wanted) {
  if (wanted) {
    require(!fs::exists(*wanted) || (fs::is_directory(*wanted) && fs::is_empty(*wanted)),
            "{} already exists, and a run is never overwritten. Choose another --out", *wanted);
    fs::create_directories(*wanted);
    return *wanted;
  }
  fs::create_directories("runs");
  for (size_t n = 1;; ++n)
    if (fs::path folder = fmt::format("runs/{}", n);
        !fs::exists(folder) && fs::create_directory(folder))
      return folder;
}

void print_results(const Trainer& trainer, const fs::path& folder, bool json) {
  const auto& [loss, mean_max_vio, loads] = trainer.validation;
  const double ms_per_step = 1000 * trainer.median_step_seconds();
  if (json) {
    const nlohmann::json results{{"val_loss", loss},
                                 {"max_vio", mean_max_vio},
                                 {"ms_per_step", ms_per_step},
                                 {"num_params", trainer.model.num_params()},
                                 {"active_params", trainer.model.active_params()},
                                 {"tokens_per_expert", loads},
                                 {"out", printable(folder.string())}};
    return fmt::print("{}\n", results.dump());
  }
  fmt::print("\nValidation loss {:.3f} nats a byte, at {:.1f} ms a step.\n", loss, ms_per_step);
  for (size_t layer = 0; layer < loads.size(); ++layer)
    fmt::print("\nLayer {}: tokens for each expert, MaxVio {:.2f}\n{}", layer,
               max_vio(loads[layer]), load_chart(loads[layer]));
  fmt::print("\nA sample:\n\n{}\n\nThe run is in {}. Open its report.html in a browser.\n",
             printable(sample(trainer.model, {.seed = trainer.config.seed})),
             printable(folder.string()));
}

}  // namespace

void train_command(const TrainOptions& options, const MachineOptions& machine, bool json) {
  options.training.validate();
  const Dispatch dispatch = machine.apply();
  const Dataset data = load_data(options);
  ModernTransformer model(options.model, options.training.seed);
  model.set_dispatch(dispatch);
  Trainer trainer(model, data, options.training);

  const fs::path folder = new_run_folder(options.out), metrics_path = folder / "metrics.jsonl";
  fmt::print(stderr, "Training {} parameters ({} active) on {} bytes of {}: {}\n",
             abbreviated(model.num_params()), abbreviated(model.active_params()),
             with_commas(data.train.size()),
             printable(options.data.value_or("the built-in corpus")), machine.describe());

  describe_run(folder, trainer);
  std::ofstream log(metrics_path, std::ios::binary);
  for (Progress progress(trainer); !trainer.done();) {
    const StepMetrics metrics = trainer.step();
    log << to_json_line(metrics) << std::flush;
    require(log.good(), "cannot write {}", metrics_path.string());
    progress.show(metrics);
  }
  describe_run(folder, trainer);
  write_report({folder}, folder / "report.html");
  print_results(trainer, folder, json);
}

void report_command(const ReportOptions& options, bool json) {
  const std::vector<fs::path> folders(options.folders.begin(), options.folders.end());
  const fs::path out =
      options.out.value_or(folders.size() == 1 ? folders[0] / "report.html" : "report.html");
  write_report(folders, out);
  const std::string name = printable(out.string());
  fmt::print("{}\n", json ? nlohmann::json{{"out", name}}.dump() : "The report is in " + name);
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
