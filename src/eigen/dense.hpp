#pragma once

#include <vector>

#include "rowflock/points.hpp"

// BLAS and LAPACK on row-major matrices.

namespace rowflock::eigen {

/// `rows` rows of `cols` numbers, `stride` apart.
struct Block {
  const double* data;
  Index rows;
  Index cols;
  Index stride;

  Block(const double* values, Index n_rows, Index n_cols, Index step)
      : data(values), rows(n_rows), cols(n_cols), stride(step) {}
  Block(const Matrix<double>& matrix)
      : Block(matrix.values.data(), matrix.rows, matrix.cols, matrix.cols) {}
};

/// Has OpenBLAS take its workspace now, or throws std::bad_alloc. Left to itself, it would try
/// again for ever. Call this before anything that uses BLAS.
void reserve_blas_workspace();

/// out = a·b, compactly.
void multiply(Block a, Block b, double* out);
Matrix<double> product(Block a, Block b);

/// Adds aᵀ·b to the top rows of `sum`, from this column on.
void add_inner_products(Block a, Block b, Matrix<double>& sum, Index column = 0);

/// Overwrites a symmetric matrix with its unit eigenvectors as rows; returns the ascending values.
std::vector<double> diagonalize(Matrix<double>& symmetric);

}  // namespace rowflock::eigen
