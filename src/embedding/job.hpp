#pragma once

#include "core/job.hpp"
#include "eigen/problem.hpp"
#include "graph/components.hpp"
#include "graph/hierarchy.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock::embedding {

struct Request {
  /// Puts each own vertex into one of `n_pieces` unions of whole components, which give as many
  /// eigenvectors of eigenvalue 0. If more are wanted, each piece must be one component.
  Buffer<Label> pieces;
  Label n_pieces;
  /// Eigenvectors wanted, those of eigenvalue 0 included.
  Index count;
  /// Further ones that are of use even if they are rough.
  Index spares;
  Laplacian laplacian;
  double regularization;
  EigenOptions eigen;
  std::uint64_t seed;
};

struct Embedding {
  /// Unit vectors as columns, each with its first clearly non-zero entry positive: the wanted
  /// eigenvectors, and then any spares.
  Matrix<double> vectors;
  Spectrum spectrum;
};

/// SLEPc gets the assembled matrix if that is asked for, or if the graph is tiny, or too hard for
/// the preconditioner.
enum class Stage : std::int32_t { preconditioned, assembled };

/// Rows are in the graph's given order.
struct State {
  Stage stage = Stage::preconditioned;
  eigen::Iterate iterate;
  /// Any spare vectors, and what is known of the spectrum and the work so far.
  Embedding partial;
  /// See WeightCap; 0 before the first is chosen.
  double weight_cap = 0;
  double least_weight_cap = 0;
};

/// The Laplacian's first eigenvectors: by Krylov-Schur if one is unknown, and by LOBPCG if more
/// are. Their residuals are checked afresh. The request and the result are in the graph's given
/// order.
JobPointer<Embedding> embed(Hierarchy& hierarchy, Request request, State& state);

/// The part of a degree below which a weight is lost to the eigensolver. For D − W that is only
/// what a sum rounds away, since heavy edges can be capped.
constexpr double weight_rounding(Laplacian laplacian) {
  return laplacian == Laplacian::unnormalized ? 0x1p-53 : 1e-12;
}

}  // namespace rowflock::embedding
