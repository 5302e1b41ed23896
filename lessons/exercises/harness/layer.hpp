// For the checks of whole layers: their parts, and the library's layer on the same parts.
#pragma once

#include "lessons/exercises/harness/check.hpp"

using LayerFunction = std::function<Var(const Var& x, const MoE& parts)>;

// Four experts, of width 3.
MoE small_moe(size_t k, Score score = Score::softmax);

// A layer whose logits are its input. Expert e answers 1 in column e and 0 elsewhere, so the
// layer's output shows the weight that each expert was given.
MoE transparent_moe(size_t n_experts);

void expect_training(const LayerFunction& layer, const MoE& parts);

// The outputs must be those of `parts` itself, and the gradients must pass the gradient check.
void expect_same_as_library(const LayerFunction& layer, MoE& parts);
