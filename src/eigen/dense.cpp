#include "eigen/dense.hpp"

#include <petscsys.h>  // must precede the next

#include <slepcblaslapack.h>

#include <dlfcn.h>

#include <mutex>
#include <stdexcept>

namespace rowflock::eigen {
namespace {

PetscBLASInt blas(Index count) {
  return static_cast<PetscBLASInt>(count);
}

/// BLAS is column-major, so it sees each matrix transposed, and forms bᵀ·aᵀ.
void gemm(Block a, bool transpose_a, Block b, double keep, double* out, Index stride) {
  const PetscBLASInt m = blas(b.cols);
  const PetscBLASInt n = blas(transpose_a ? a.cols : a.rows);
  const PetscBLASInt k = blas(b.rows);
  const PetscBLASInt a_stride = blas(a.stride);
  const PetscBLASInt b_stride = blas(b.stride);
  const PetscBLASInt out_stride = blas(stride);
  const double one = 1;
  if (m == 0 || n == 0) return;
  BLASgemm_("N", transpose_a ? "T" : "N", &m, &n, &k, &one, b.data, &b_stride, a.data, &a_stride,
            &keep, out, &out_stride);
}

}  // namespace

void reserve_blas_workspace() {
  static std::once_flag reserved;
  std::call_once(reserved, [] {
    auto* const allocate =
        reinterpret_cast<void* (*)(int)>(dlsym(RTLD_DEFAULT, "blas_memory_alloc"));
    auto* const release =
        reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, "blas_memory_free"));
    if (allocate == nullptr || release == nullptr) return;
    // OpenBLAS's BUFFER_SIZE, and a margin. It keeps the block once it has had it.
#ifdef __powerpc64__
    constexpr std::size_t bytes = 258 << 20;
#else
    constexpr std::size_t bytes = 130 << 20;
#endif
    detail::release_bulk(detail::allocate_bulk(bytes), bytes);
    release(allocate(0));
  });
}

void multiply(Block a, Block b, double* out) {
  gemm(a, false, b, 0, out, b.cols);
}

Matrix<double> product(Block a, Block b) {
  Matrix<double> out(a.rows, b.cols);
  multiply(a, b, out.values.data());
  return out;
}

void add_inner_products(Block a, Block b, Matrix<double>& sum, Index column) {
  gemm(a, true, b, 1, sum.values.data() + column, sum.cols);
}

std::vector<double> diagonalize(Matrix<double>& symmetric) {
  PetscBLASInt n = blas(symmetric.rows);
  PetscBLASInt work_size = 1 + 70 * n + 2 * n * n;
  PetscBLASInt integer_size = 3 + 5 * n;
  PetscBLASInt info = 0;
  std::vector<double> values(n);
  std::vector<double> work(work_size);
  std::vector<PetscBLASInt> integers(integer_size);
  if (n == 0) return values;
  LAPACKsyevd_("V", "U", &n, symmetric.values.data(), &n, values.data(), work.data(), &work_size,
               integers.data(), &integer_size, &info);
  if (info != 0) throw std::runtime_error("LAPACK could not diagonalize a small matrix");
  return values;
}

}  // namespace rowflock::eigen
