// Trains a dense model. Then it, its upcycled copy and a new MoE all train on new batches.
#include "lessons/exercises/harness/payoff.hpp"

bool payoff(Lab& lab) {
  lab.heading();
  ModernConfig config = small_model;
  config.n_experts = 0;
  ModernTransformer dense = lab.model(config);
  const Evaluation before = lab.train(dense);
  lab.row("dense", before);

  ModernTransformer upcycled = upcycle(dense, small_model.n_experts, small_model.moe_top_k);
  upcycled.set_dispatch(grouped_experts);
  const Evaluation after = evaluate(upcycled, lab.data.validation);
  lab.row("just upcycled", after);

  ModernTransformer fresh = lab.model(small_model);
  lab.training.seed += 1000;
  lab.row("dense, trained again", lab.train(dense));
  const Evaluation trained = lab.train(upcycled);
  lab.row("upcycled, trained again", trained);
  const Evaluation from_scratch = lab.train(fresh);
  lab.row("MoE from scratch", from_scratch);
  return lab.conclude(std::abs(after.loss - before.loss) < 1e-4 && trained.loss < from_scratch.loss,
                      "upcycling keeps the dense model's loss, and beats starting again");
}
