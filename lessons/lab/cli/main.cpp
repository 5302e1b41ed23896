// The `moegrad` command line: every flag, and nothing of what the commands do.
#include <CLI/CLI.hpp>

#include "lessons/lab/cli/commands.hpp"
#include "lessons/lab/terminal.hpp"

using namespace moegrad;

namespace {

// A flag that takes one of a few names, each standing for an enum's value.
template <class Enum>
void add_choice(CLI::App& app, const char* flag, Enum& value, const std::vector<std::string>& names,
                const char* help) {
  const auto set = [&value, names](const std::string& name) {
    value = Enum(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(flag, set, help)
      ->check(CLI::IsMember(names))
      ->default_str(names[size_t(value)]);
}

void add_model_flags(CLI::App& app, ModernConfig& model) {
  app.option_defaults()->group("Model");
  app.add_option("--n-embed", model.n_embed, "The width of a token's vector");
  app.add_option("--n-head", model.n_head, "Attention heads");
  app.add_option("--n-kv-head", model.n_kv_head, "Key-value heads (default: --n-head)");
  app.add_option("--n-blocks", model.n_blocks, "Transformer blocks");
  app.add_option("--context-length", model.context_length, "Tokens that the model sees at once");
  app.add_option("--ffn-hidden", model.ffn_hidden, "An expert's hidden width")
      ->default_str(std::to_string(model.hidden()));
  app.add_option("--n-experts", model.n_experts, "Routed experts in a layer; 0 is a dense model");
  app.add_option("--moe-top-k", model.moe_top_k, "Experts chosen for each token");
  app.add_option("--n-shared-experts", model.n_shared_experts, "Experts that see every token");
  add_choice(app, "--score", model.score, {"softmax", "sigmoid"}, "How logits become scores");
}

void add_balance_flags(CLI::App& app, ModernConfig& model) {
  app.option_defaults()->group("Balance");
  add_choice(app, "--balance", model.balance, {"none", "aux", "bias"},
             "Nothing, the auxiliary loss, or DeepSeek's bias");
  app.add_option("--moe-aux-loss-coef", model.moe_aux_loss_coef, "The auxiliary loss's weight");
  app.add_option("--bias-rate", model.bias_rate, "How far a bias moves each step");
}

void add_training_flags(CLI::App& app, TrainConfig& training) {
  app.option_defaults()->group("Training");
  app.add_option("--steps", training.steps, "Optimiser steps");
  app.add_option("--batch-size", training.batch_size, "Windows of text in a step");
  app.add_option("--lr", training.lr, "The highest learning rate");
  app.add_option("--min-lr", training.min_lr, "The last step's rate (default: a tenth of --lr)");
  app.add_option("--warmup-steps", training.warmup_steps, "Steps over which the rate rises");
  app.add_option("--weight-decay", training.weight_decay, "AdamW's decay, on matrices only");
  app.add_option("--grad-clip", training.grad_clip, "The gradient's largest norm; 0 is no limit");
  app.add_option("--seed", training.seed, "Of the weights and the batches");
  app.add_option("--eval-every", training.eval_every,
                 "Steps between validations; 0 is only at the end");
}

void add_machine_flags(CLI::App& app, MachineOptions& machine) {
  app.option_defaults()->group("Machine");
  app.add_option("--threads", machine.threads, "Threads (default: one for each core)");
  app.add_option("--dispatch", machine.dispatch, "How the experts run")
      ->check(CLI::IsMember({"loop", "grouped"}));
  app.add_option("--device", machine.device, "Where the routed experts run")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_flag("--tf32", machine.tf32, "On the GPU, round matmul inputs to TF32 for speed");
}

int run(int argc, char** argv) {
  CLI::App app("moegrad: how a Mixture of Experts learns", "moegrad");
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return fmt::format("moegrad: {}\n", printable(error.what()));
  });

  bool json = false;
  MachineOptions machine;
  const auto command = [&](CLI::App& parent, const char* name, const char* help,
                           const char* example) -> CLI::App& {
    CLI::App& sub = *parent.add_subcommand(name, help);
    sub.footer(fmt::format("Example: moegrad {}", example));
    sub.add_flag("--json", json, "Print the results as one JSON object");
    return sub;
  };

  TrainOptions train_options;
  CLI::App& train = command(app, "train", "Train a language model on a text",
                            "train --data input.txt --balance bias");
  train.add_option("--data", train_options.data, "The text (default: the built-in corpus)")
      ->type_name("FILE");
  train
      .add_option("--val-data", train_options.val_data,
                  "The validation text (default: the last tenth)")
      ->type_name("FILE");
  train.add_option("--out", train_options.out, "A new folder for the run (default: runs/N)")
      ->type_name("DIR");
  add_model_flags(train, train_options.model);
  add_balance_flags(train, train_options.model);
  add_training_flags(train, train_options.training);
  add_machine_flags(train, machine);
  train.callback([&] { train_command(train_options, machine, json); });

  ReportOptions report_options;
  CLI::App& report = command(app, "report", "Draw a run as one HTML page, or compare several",
                             "report runs/1 runs/2 runs/3");
  report.add_option("folders", report_options.folders, "The runs' folders")
      ->type_name("DIR")
      ->required()
      ->default_str("");
  report
      .add_option("--out", report_options.out,
                  "The page (default: report.html, in the run's folder if there is one run)")
      ->type_name("FILE");
  report.callback([&] { report_command(report_options, json); });

  ParamsOptions params_options;
  CLI::App& params = command(app, "params", "Count a model's parameters, FLOPs and memory",
                             "params --n-experts 64 --moe-top-k 8");
  add_model_flags(params, params_options.model);
  params.add_option("--vocab-size", params_options.model.vocab_size, "Different tokens");
  params.callback([&] { params_command(params_options, json); });

  BenchOptions bench_options;
  CLI::App& bench =
      *app.add_subcommand("bench", "Time a part of the library")->require_subcommand(1);
  CLI::App& layer = command(bench, "layer", "Time one MoE layer, forward and backward",
                            "bench layer 2048,128,512,8,2");
  layer.add_option("shape", bench_options.shape, "TOKENS,WIDTH,HIDDEN,EXPERTS,K")
      ->delimiter(',')
      ->required()
      ->default_str("");
  layer.add_option("--seconds", bench_options.seconds, "How long to repeat it for");
  add_machine_flags(layer, machine);
  layer.callback([&] { bench_layer_command(bench_options, machine, json); });

  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("moegrad: out of memory\n", stderr);
  } catch (const std::exception& error) {
    fmt::print(stderr, "moegrad: {}\n", printable(error.what()));
  }
  return 1;
}
