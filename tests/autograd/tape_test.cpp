#include <thread>

#include "tests/support.hpp"

TEST_CASE("a value used twice gets both gradients, and each op is replayed once") {
  const Var a = parameter(1);
  Tape tape;
  const Var b = a + a;
  tape.backward(b + b);
  CHECK(a.grad()() == 4);
}

TEST_CASE("a tape replays once, and a fresh one starts clean") {
  const Var x = parameter(1);
  for (int round = 0; round < 2; ++round) {
    x.zero_grad();
    Tape tape;
    const Var y = 2 * (3 * x);
    tape.backward(y);
    CHECK_ERROR(tape.backward(y), "already replayed");
    CHECK(x.grad()() == 6);
  }
}

TEST_CASE("a chain of a million additions needs no recursion") {
  const Var x = parameter(1);
  const bool replay = GENERATE(true, false);
  Tape tape;
  Var y = x;
  for (int i = 0; i < 1'000'000; ++i) y = y + x;
  CHECK(y.item() == 1'000'001);
  if (!replay) return;
  tape.backward(y);
  CHECK(x.grad()() == 1'000'001);
}

TEST_CASE("only ops that lead from a parameter are kept, and backward frees them") {
  const Var x = random_parameter({100});
  CHECK_FALSE((x * x).needs_grad());
  const size_t before = tensor_bytes_in_use();
  Tape tape;
  CHECK_FALSE((Var(2) * 3).needs_grad());
  CHECK(tape.ops().empty());
  tape.backward(sum(exp(x * x)));
  CHECK(tensor_bytes_in_use() == before + 100 * sizeof(Scalar));
}

TEST_CASE("a watcher sees the ops forwards, and then backwards") {
  std::string seen;
  Tape tape;
  tape.watch = [&](Pass pass, const Op& op) {
    seen += (pass == Pass::forward ? " >" : " <") + op.name;
  };
  tape.backward(sum(exp(random_parameter({2}))));
  CHECK(seen == " >exp >sum <sum <exp");
}

TEST_CASE("misuse of a tape is named") {
  const Var x = random_parameter({2, 3});
  Var old;
  {
    const Tape earlier;
    old = sum(x);
  }
  Tape tape;
  CHECK_ERROR(tape.backward(x * x), "one number, not shape [2, 3]");
  CHECK_ERROR(tape.backward(old), "did not record the loss");
  CHECK_ERROR(old * 2, "multiply: its input of shape [] was computed on another tape");
  CHECK_ERROR(x.add_grad(zeros({3})), "shape [3] for a value of shape [2, 3]");
  CHECK_ERROR(x.set(zeros({3})), "[3] cannot replace [2, 3]");
  const Var loss = sum(x * x);
  x.set(zeros({2, 3}));
  CHECK_ERROR(tape.backward(loss), "multiply used (output shape [2, 3]) was changed");
  CHECK_FALSE(x.has_grad());
}

TEST_CASE("each thread has its own tape") {
  const Var x = parameter(3);
  const Tape tape;
  std::thread([&] {
    Tape other;
    other.backward(x * x);
  }).join();
  CHECK(tape.ops().empty());
  CHECK(x.grad()() == 6);
}
