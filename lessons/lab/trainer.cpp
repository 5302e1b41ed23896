#include "lessons/lab/trainer.hpp"

#include <numbers>

#include "lessons/lab/timing.hpp"
#include "tensor/rows.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {
namespace {

std::vector<float> floats(const Var& x) {
  return {x.value().storage().begin(), x.value().storage().end()};
}

// -sum p ln p, averaged over the rows.
float mean_entropy(const Tensor& probabilities) {
  const ConstRow p = flat(probabilities);
  const double total =
      sum_elements(p.size(), [=](auto j) { return select(p[j] > 0, p[j] * log(p[j]), Pack(0)); });
  return float(-total / double(rows(probabilities)));
}

void add_layer_metrics(StepMetrics& metrics, const Routing& routing, const Router& router,
                       size_t layers) {
  metrics.aux_loss += aux_loss(routing).item() / double(layers);
  metrics.tokens_per_expert.push_back(routing.counts);
  metrics.router_probs.push_back(floats(mean(routing.probabilities, 0)));
  metrics.biases.push_back(floats(router.bias));
  metrics.router_entropy.push_back(mean_entropy(routing.probabilities.value()));
  metrics.dropped.push_back(float(dropped_share(routing)));
}

}  // namespace

double TrainConfig::lr_at(size_t step) const {
  if (step <= warmup_steps) return lr * double(step) / double(warmup_steps);
  const double lowest = min_lr.value_or(lr / 10);
  const double progress = double(step - warmup_steps) / double(steps - warmup_steps);
  return lowest + (lr - lowest) * (1 + std::cos(std::numbers::pi * progress)) / 2;
}

void TrainConfig::validate() const {
  require(steps >= 1, "steps must be 1 or more");
  require(batch_size >= 1 && batch_size <= 1 << 20, "batch_size must be from 1 to {}, not {}",
          1 << 20, batch_size);
  require_non_negative("lr", lr);
  require_non_negative("min_lr", min_lr.value_or(0));
  require_non_negative("weight_decay", weight_decay);
  require_non_negative("grad_clip", grad_clip);
  require(min_lr.value_or(0) <= lr, "min_lr, {}, must not be above lr, {}", min_lr.value_or(0), lr);
}

Trainer::Trainer(ModernTransformer& model, const Dataset& data, const TrainConfig& config)
    : model(model),
      data(data),
      config(config),
      optimiser(model.parameters(), {.weight_decay = config.weight_decay}) {
  config.validate();
  require(data.train.size() > model.config.context_length && data.validation.size() >= 2,
          "the text is too short: training has {} bytes and needs {} (the context length + 1); "
          "validation has {} and needs 2",
          data.train.size(), model.config.context_length + 1, data.validation.size());
}

StepMetrics Trainer::learn(size_t step) {
  const Batch batch = random_batch(data.train, config.batch_size, model.config.context_length,
                                   Rng(config.seed).stream("batches").stream(step));
  Tape tape;
  const Loss loss = model.loss(batch, Mode::train);
  require<NotFinite>(std::isfinite(loss.total.item()), "the loss is {}", loss.total.item());
  tape.backward(loss.total);

  StepMetrics metrics{.step = step,
                      .loss = loss.cross_entropy.item(),
                      .grad_norm = grad_norm(optimiser.parameters),
                      .lr = config.lr_at(step)};
  require<NotFinite>(std::isfinite(metrics.grad_norm), "the gradient's norm is {}",
                     metrics.grad_norm);
  optimiser.step(metrics.lr,
                 config.grad_clip > 0 ? clip_scale(metrics.grad_norm, config.grad_clip) : 1);
  model.balance(loss.routings);

  const std::vector<MoE*> layers = model.moe_layers();
  for (size_t i = 0; i < layers.size(); ++i)
    add_layer_metrics(metrics, loss.routings[i], *layers[i]->router, layers.size());
  return metrics;
}

StepMetrics Trainer::step() {
  require(!done(), "all {} steps are done", config.steps);
  const size_t step = optimiser.steps + 1;
  try {
    const Stopwatch stopwatch;
    StepMetrics metrics = learn(step);
    step_seconds.push_back(stopwatch.seconds());
    if (done() || (config.eval_every > 0 && step % config.eval_every == 0)) {
      validation = evaluate(model, data.validation);
      metrics.val_loss = validation.loss;
      metrics.val_max_vio = validation.max_vio;
    }
    return metrics;
  } catch (const NotFinite& error) {
    fail<NotFinite>("training diverged at step {} ({}). Try a lower learning rate", step,
                    error.what());
  }
}

std::vector<StepMetrics> Trainer::run() {
  std::vector<StepMetrics> history;
  while (!done()) history.push_back(step());
  return history;
}

double Trainer::median_step_seconds() const { return median(step_seconds); }

}  // namespace moegrad::inline MOEGRAD_PRECISION
