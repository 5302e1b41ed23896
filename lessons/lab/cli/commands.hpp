// The `moegrad` command's subcommands. main.cpp fills in their options from the command line.
// Results go to standard output, and progress to standard error.
#pragma once

#include "lessons/lab/trainer.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

// Where and how the experts run.
struct MachineOptions {
  std::optional<size_t> threads;
  std::string dispatch = "grouped";
  std::string device = "cpu";
  bool tf32 = false;

  Dispatch apply() const;  // sets the thread count, and returns the dispatch
  std::string describe() const;
};

struct TrainOptions {
  std::optional<std::string> data, val_data, out;
  ModernConfig model = default_model;
  TrainConfig training;
};

struct ReportOptions {
  std::vector<std::string> folders;
  std::optional<std::string> out;
};

struct ParamsOptions {
  ModernConfig model = default_model;
};

struct BenchOptions {
  std::vector<size_t> shape;  // tokens, width, hidden, experts, k
  double seconds = 1;
};

void train_command(const TrainOptions& options, const MachineOptions& machine, bool json);
void report_command(const ReportOptions& options, bool json);
void params_command(const ParamsOptions& options, bool json);
void bench_layer_command(const BenchOptions& options, const MachineOptions& machine, bool json);

}  // namespace moegrad::inline MOEGRAD_PRECISION
