// An auxiliary loss that ignores padding
//
// Short texts are padded to fill a batch. Padding tokens all look alike and go to the same experts,
// so a loss that counts them balances the wrong thing. With only the real tokens,
//
//   loss = E sum_e f_e P_e
//
// f_e is expert e's share of the real tokens' slots, and is a constant. P_e is the mean of expert
// e's probability over the real tokens. is_real has an entry for each token. If no token is real,
// the loss is 0. Padding must get no gradient.
//
// Source: Fedus et al. 2021, equation 4; Hugging Face's Mixtral masks it with its attention_mask.
// Useful: Routing in moe/router.hpp, aux_loss in moe/balance.cpp and the ops in autograd/ops.hpp.
#include "lessons/exercises/answer.hpp"

Var masked_aux_loss(const Routing& routing, const std::vector<bool>& is_real) {
  require(is_real.size() == rows(routing.logits.value()), "is_real needs an entry for each token");
  return aux_loss(routing);  // TODO: this counts the padding.
}
