// Noise lets the runners-up have a turn. Is that enough to balance the experts?
#include "lessons/exercises/harness/payoff.hpp"

// The root mean square of what training adds to the first layer's logits.
static double noise_size(ModernTransformer& model, const Batch& batch) {
  const Var noise = model.loss(batch, Mode::train).routings[0].logits -
                    model.loss(batch, Mode::eval).routings[0].logits;
  return std::sqrt(mean(noise * noise).item());
}

bool payoff(Lab& lab) {
  fmt::print("The noise starts with a size of about softplus(0) = 0.69, and is then learnt.\n");
  lab.heading("size of the noise");
  const auto run = [&](std::string_view name, Balance balance, bool noisy) {
    ModernConfig config = small_model;
    config.balance = balance;
    ModernTransformer model = lab.model(config);
    if (noisy) lab.replace_routers(model, make_noisy_router);
    const Evaluation result = lab.train(model);
    lab.row(name, result, noise_size(model, lab.validation_batch()));
    return result.max_vio;
  };
  run("no balancing", Balance::none, false);
  const double alone = run("your noise alone", Balance::none, true);
  run("auxiliary loss", Balance::aux, false);
  const double with_loss = run("your noise and the loss", Balance::aux, true);
  return lab.conclude(with_loss < alone, "noise needs a balancing loss beside it");
}
