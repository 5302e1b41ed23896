// The auxiliary loss, which pushes a router towards even loads
//
// For E experts,
//
//   loss = E sum_e f_e P_e
//
// f_e is expert e's share of all the slots, so the f_e add up to 1 whatever k is. It comes from
// counting, and is a constant. P_e is the mean, over all tokens, of expert e's probability, whether
// or not the token chose e. The gradient reaches the router through P. There is at least one token.
//
// Source: Fedus et al. 2021 (Switch Transformer), equation 4.
// Useful: routing.counts has a size_t for each expert, and routing.probabilities is a Var of shape
// [tokens, experts]; mean(v, axis), sum(v), v * w, constant(tensor) and zeros({1, n}).
// Off limits: the library's aux_loss and Balancer.
#include "lessons/exercises/answer.hpp"

Var my_aux_loss(const Routing& routing) {
  return 0 * sum(routing.probabilities);  // TODO
}
