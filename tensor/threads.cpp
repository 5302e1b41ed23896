#include "tensor/threads.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <numeric>
#include <vector>

#include "tensor/error.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {
namespace {

std::atomic<size_t>& threads() {
  static std::atomic<size_t> count = omp_get_max_threads();
  return count;
}

}  // namespace

size_t thread_count() { return threads(); }

void set_thread_count(size_t count) {
  require(count >= 1 && count <= 1024, "threads must be from 1 to 1024, not {}", count);
  threads() = count;
}

void run_tasks(size_t count, const std::function<void(size_t)>& task) {
  if (count <= 1 || thread_count() == 1 || omp_in_parallel()) {
    for (size_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;  // an exception must not leave an OpenMP region
#pragma omp parallel num_threads(thread_count())
  try {
    for (size_t i = next++; i < count; i = next++) task(i);
  } catch (...) {
#pragma omp critical
    if (!failure) failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

void run_uneven_jobs(std::span<const size_t> costs, const std::function<void(size_t)>& job) {
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](size_t i) { return costs[i]; });

  const size_t half_a_share = std::reduce(costs.begin(), costs.end()) / (2 * thread_count());
  size_t done = 0;
  while (done < order.size() && costs[order[done]] > half_a_share) job(order[done++]);
  run_tasks(order.size() - done, [&](size_t i) { job(order[done + i]); });
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
