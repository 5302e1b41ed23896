# The wrong answers are attempts at a repair.

wrong(bug_1 logit_as_weight "The weight is the logit" "gather(softmax(logits)" "gather(logits")
wrong(bug_1 across_tokens "What was it divided by" "gather(softmax(logits), chosen)"
  "exp(gather(logits, chosen)) / mean(exp(gather(logits, chosen)))")
borrowed(bug_1 Router "(x, routing, experts)"
  "(x, Router({1, experts.size(), 1}, Rng(0)).route(logits), experts)")
also_right(bug_1 "gather(softmax(logits), chosen)" "exp(gather(log_softmax(logits), chosen))")

wrong(bug_2 bias_dropped "no longer sways the choice" "(scores + bias)" "scores")
wrong(bug_2 not_renormalised "no longer add up to 1" " / sum(picked, 1)" "")
borrowed(bug_2 Router "return loop_over_experts(x, routing" [[
  Router router({1, experts.size(), 2, Score::sigmoid}, Rng(0));
  router.bias = bias;
  return loop_over_experts(x, router.route(gate(x))]])
also_right(bug_2 "picked / sum(picked, 1)" "softmax(gather(log_sigmoid(gate(x)), chosen))")

wrong(bug_3 doubled "twice one expert's part" "+= dy" "= 2 * dy")
wrong(bug_3 averaged "the mean of the experts' gradients" "+= dy" "+= 0.5 * dy")
borrowed(bug_3 loop_over_experts "scatter_add(answers, tokens, x.shape())"
  "loop_over_experts(x, {token, Indices(chosen.begin(), chosen.end()), weights}, experts)")
also_right(bug_3 "spread(x, token);" "gather_rows(x, token);")
