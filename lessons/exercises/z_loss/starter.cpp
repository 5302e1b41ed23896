// The router z-loss, which keeps the logits small
//
// Softmax ignores a shift of all the logits, so nothing stops them from drifting, and large logits
// round badly. The z-loss is a gentle pull back. With z the router's logits, [tokens, experts],
//
//   z_loss = mean over tokens of (ln sum_e e^z_e)^2
//
// 1. Write z_loss, with no coefficient. It must work for logits such as 1000 and -1000, and its
//    gradient must reach them. All logits are finite.
// 2. Make the balancer's penalty  aux_loss_coef * aux_loss + z_loss_coef * z_loss.
//
// Source: Zoph et al. 2022 (ST-MoE), equation 5, with a coefficient of 0.001.
// Useful: Routing in moe/router.hpp, Balancer in moe/balance.hpp and the ops in autograd/ops.hpp.
#include "lessons/exercises/answer.hpp"

Var z_loss(const Routing& routing) {
  return 0 * sum(routing.logits);  // TODO
}

// The trainer adds each layer's penalty to the loss.
struct ZLossBalancer : Balancer {
  double z_loss_coef;

  ZLossBalancer(double aux_loss_coef, double z_loss_coef)
      : Balancer(aux_loss_coef), z_loss_coef(z_loss_coef) {}

  Var penalty(const Routing& routing, size_t sequence_length) const override {
    return Balancer::penalty(routing, sequence_length);  // TODO: this is aux_loss_coef * aux_loss.
  }
};

std::shared_ptr<Balancer> make_z_loss_balancer(double aux_loss_coef, double z_loss_coef) {
  return std::make_shared<ZLossBalancer>(aux_loss_coef, z_loss_coef);
}
