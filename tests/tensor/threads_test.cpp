#include "tests/support.hpp"

TEST_CASE("every index runs exactly once, in nested and uneven loops too") {
  const Threads threads(GENERATE(1, 2, 5));
  const Indices costs{3, 0, 90'000, 7, 1000, 2, 40};
  std::vector<Indices> visits;
  for (const size_t cost : costs) visits.emplace_back(cost);
  run_uneven_jobs(
      costs, [&](size_t job) { parallel_for(costs[job], 1, [&](size_t i) { ++visits[job][i]; }); });
  for (size_t job = 0; job < costs.size(); ++job) CHECK(visits[job] == Indices(costs[job], 1));
}

TEST_CASE("an exception on any thread reaches the caller, and the threads work on") {
  const Threads threads(3);
  CHECK_ERROR(run_tasks(50, [](size_t i) { require(i != 31, "task {} failed", i); }),
              "task 31 failed");
  const auto nested = [](size_t i) {
    run_tasks(4, [=](size_t j) { require(i + j < 7, "nested"); });
  };
  CHECK_ERROR(run_tasks(5, nested), "nested");
  Indices ran(50);
  run_tasks(50, [&](size_t i) { ran[i] = 1; });
  CHECK(ran == Indices(50, 1));
}

TEST_CASE("tensors are aligned, and their memory is accounted for") {
  const size_t before = tensor_bytes_in_use();
  for (const size_t n : {1, 9, 17, 1000, 4097}) {
    const Tensor x = zeros({n});
    CHECK(reinterpret_cast<std::uintptr_t>(x.data()) % 64 == 0);
    CHECK(tensor_bytes_in_use() == before + n * sizeof(Scalar));
  }
  CHECK(tensor_bytes_in_use() == before);
}
