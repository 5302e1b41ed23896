#include "tensor/gemm.hpp"

#include <cblas.h>
#include <omp.h>

#ifdef MOEGRAD_ONEDNN
#include <dnnl.h>
#endif

namespace moegrad::inline MOEGRAD_PRECISION {
namespace {

// While this lives, the BLAS starts no threads of its own.
struct SingleThreaded {
  int before = omp_get_max_threads();
  SingleThreaded() { omp_set_num_threads(1); }
  ~SingleThreaded() { omp_set_num_threads(before); }
};

void blas_gemm(ConstMatrix a, ConstMatrix b, Matrix c, Scalar alpha, Scalar beta) {
  const SingleThreaded single_threaded;
  const auto m = int(c.rows), n = int(c.cols), k = int(a.cols);
  const auto lda = int(a.stride), ldb = int(b.stride), ldc = int(c.stride);
#ifdef MOEGRAD_ONEDNN
  // oneDNN is the faster, but for a b with long stored rows, which it reads without packing.
  if (b.transposed || b.stride < 512 || m < 64) {
    const auto status = dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', m, n, k,
                                   alpha, a.data, lda, b.data, ldb, beta, c.data, ldc);
    return require(status == dnnl_success, "gemm: oneDNN failed with status {}", int(status));
  }
#endif
  const auto call = std::get<is_float64>(std::pair{cblas_sgemm, cblas_dgemm});
  call(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
       b.transposed ? CblasTrans : CblasNoTrans, m, n, k, alpha, a.data, lda, b.data, ldb, beta,
       c.data, ldc);
}

// The output is cut into tiles, one task each. The cut depends on the shapes alone, so that any
// number of threads gives the same bits. Small tiles feed many cores, but reread a and b more.
std::pair<size_t, size_t> tile_shape(size_t m, size_t n, size_t k) {
  size_t height = m, width = n;
  const auto half = [](size_t side) { return ceil_div(side, 32) * 16; };
  for (size_t tiles = 1; tiles < 64 && height * width * k > (size_t{1} << 22) * tiles; tiles *= 2) {
    if (std::max(height, width) < 128) break;
    height >= width ? height = half(height) : width = half(width);
  }
  return {height, width};
}

}  // namespace

void gemm(ConstMatrix a, ConstMatrix b, Matrix c, Scalar alpha, Scalar beta) {
  require(a.cols == b.rows && c.rows == a.rows && c.cols == b.cols && !c.transposed,
          "gemm: [{}, {}] times [{}, {}] does not give [{}, {}]", a.rows, a.cols, b.rows, b.cols,
          c.rows, c.cols);
  if (c.rows == 0 || c.cols == 0) return;
  if (a.cols == 0) {  // an empty sum, for which oneDNN would leave c unwritten
    for (size_t i = 0; i < c.rows; ++i)
      for (Scalar& x : c.stored_row(i)) x = beta == 0 ? 0 : beta * x;
    return;
  }
  const auto [height, width] = tile_shape(c.rows, c.cols, a.cols);
  const size_t across = ceil_div(c.cols, width);
  parallel_for(ceil_div(c.rows, height) * across, task_size, [&](size_t tile) {
    const size_t top = tile / across * height, left = tile % across * width;
    const size_t m = std::min(height, c.rows - top), n = std::min(width, c.cols - left);
    blas_gemm(a.block(top, m), b.block(0, b.rows, left, n), c.block(top, m, left, n), alpha, beta);
  });
}

Tensor product(ConstMatrix a, ConstMatrix b) {
  Tensor c = uninitialised({a.rows, b.cols});
  gemm(a, b, c);
  return c;
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
