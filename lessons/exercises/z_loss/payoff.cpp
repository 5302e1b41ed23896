// What the z-loss does to the router's logits, and what it costs.
#include "lessons/exercises/harness/payoff.hpp"

bool payoff(Lab& lab) {
  lab.heading("z-loss");
  std::vector<double> sizes;
  for (const double coefficient : {0.0, 0.001}) {
    ModernTransformer model = lab.model(small_model);
    model.balancer = make_z_loss_balancer(model.config.moe_aux_loss_coef, coefficient);
    const Evaluation result = lab.train(model);
    double size = 0;
    for (const Routing& routing : model.loss(lab.validation_batch(), Mode::eval).routings)
      size += z_loss(routing).item() / double(model.blocks.size());
    lab.row(coefficient == 0 ? "auxiliary loss" : "with your z-loss at 0.001", result, size);
    sizes.push_back(size);
  }
  return lab.conclude(sizes[1] < sizes[0], "a small coefficient pulls ln sum e^z towards 0");
}
