// log_softmax(z) is z - ln sum e^z, computed without overflow. So z - log_softmax(z) holds a
// token's ln sum e^z in every column, and the mean over all elements is the mean over tokens.
#include "lessons/exercises/answer.hpp"

Var z_loss(const Routing& routing) {
  const Var& z = routing.logits;
  const Var log_total = z - log_softmax(z);
  return mean(log_total * log_total);
}

struct ZLossBalancer : Balancer {
  double z_loss_coef;

  ZLossBalancer(double aux_coef, double z_coef) : Balancer(aux_coef), z_loss_coef(z_coef) {}

  Var penalty(const Routing& routing, size_t length) const override {
    return Balancer::penalty(routing, length) + z_loss_coef * z_loss(routing);
  }
};

std::shared_ptr<Balancer> make_z_loss_balancer(double aux_loss_coef, double z_loss_coef) {
  return std::make_shared<ZLossBalancer>(aux_loss_coef, z_loss_coef);
}
