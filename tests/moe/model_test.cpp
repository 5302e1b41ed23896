#include "tests/moe/support.hpp"

namespace {

constexpr ModernConfig tiny{.vocab_size = 7,
                            .context_length = 3,
                            .n_embed = 8,
                            .n_head = 2,
                            .n_kv_head = 1,
                            .n_blocks = 2,
                            .ffn_hidden = 3,
                            .n_experts = 3,
                            .moe_top_k = 2};
const Batch batch{{1, 2, 3, 6, 0, 1}, {2, 3, 4, 0, 1, 5}, 3};

ModernConfig with_experts(size_t routed, size_t shared) {
  ModernConfig config = tiny;
  config.n_experts = routed;
  config.n_shared_experts = shared;
  return config;
}

// Sends every token to one of two experts, with probability 0.9.
struct FixedRouter : Router {
  size_t favourite;
  explicit FixedRouter(size_t favourite) : Router({8, 2, 1}, Rng(0)), favourite(favourite) {}
  Routing operator()(const Var& x, Mode /*mode*/) const override {
    Tensor logits = zeros({2});
    logits(favourite) = std::log(9);
    return route(constant(repeat_to(logits, {rows(x.value()), 2})));
  }
};

}  // namespace

TEST_CASE("a whole model passes gradcheck") {
  ModernTransformer model(GENERATE(with_experts(3, 1), with_experts(0, 0)));
  model.set_dispatch(EACH_DISPATCH);
  shake(model);
  const GradcheckResult result =
      gradcheck([&] { return model.loss(batch, Mode::train).total; }, model.parameters());
  CHECK(result);
  CHECK(result.checked == model.num_params());
}

TEST_CASE("a token's logits depend only on the tokens before it in its sequence") {
  ModernTransformer model(tiny);
  shake(model);
  const Var changed = model({5, 5, 5, 6, 0, 4}, 3, Mode::eval).logits,
            usual = model(batch.inputs, 3, Mode::eval).logits;
  CHECK_CLOSE(gather_rows(changed, {3, 4}).value(), gather_rows(usual, {3, 4}).value());
  CHECK(difference(gather_rows(changed, {5}).value(), gather_rows(usual, {5}).value()) != "");
}

TEST_CASE("the model adds the mean of its layers' auxiliary losses, in training only") {
  ModernTransformer model(with_experts(2, 0));
  for (size_t i = 0; i < 2; ++i) model.moe_layers()[i]->router = std::make_shared<FixedRouter>(i);
  const Loss training = model.loss(batch, Mode::train), evaluating = model.loss(batch, Mode::eval);
  CHECK_THAT((training.total - training.cross_entropy).item(),
             WithinAbs(0.01 * 1.8, tolerance));  // pooled: 1
  CHECK(evaluating.total.item() == training.cross_entropy.item());
}

TEST_CASE("only the chosen kind of balancing acts, and forward moves no bias") {
  ModernConfig config = tiny;
  config.balance = GENERATE(Balance::none, Balance::aux, Balance::bias);
  ModernTransformer model(config);
  const Tensor& bias = model.moe_layers()[0]->router->bias.value();
  const Loss loss = model.loss({{1}, {2}, 1}, Mode::train);
  CHECK((loss.total.item() > loss.cross_entropy.item()) == (config.balance == Balance::aux));
  CHECK(largest(flat(bias)) == 0);
  model.balance(loss.routings);
  CHECK(largest(flat(bias)) == (config.balance == Balance::bias ? 0.001 : 0));
}

TEST_CASE("counted parameters equal those of a model really built") {
  const ModernConfig config = GENERATE(tiny, with_experts(5, 2), with_experts(0, 0));
  ModernTransformer model(config);
  size_t skipped = 0;
  for (const MoE* layer : model.moe_layers())
    skipped += (config.n_experts - 2) * layer->experts[0]->num_params();
  CHECK(model_size(config).num_params() == model.num_params());
  CHECK(model_size(config).active_params() == model.num_params() - skipped);
  CHECK(model.active_params() == model.num_params() - skipped);
}
