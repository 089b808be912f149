#pragma once

#include "graph/components.hpp"
#include "rowflock/spectral.hpp"
#include "storage/journal.hpp"

namespace rowflock {

struct EmbedRequest {
  /// Eigenvectors wanted, those of eigenvalue 0 included.
  Index count;
  /// Further ones that are of use even if they are rough.
  Index spares;
  Laplacian laplacian;
  double regularization;
  const EigenOptions& eigen;
  std::uint64_t seed;
  Journal* journal;
};

struct Embedding {
  /// Unit vectors as columns, each with its first clearly non-zero entry positive: the wanted
  /// eigenvectors, and then any spares.
  Matrix<double> vectors;
  Spectrum spectrum;
};

/// The Laplacian's first eigenvectors, with their residuals checked. Collective.
///
/// `pieces` puts each own vertex into one of `n_pieces` unions of whole components, which give as
/// many eigenvectors of eigenvalue 0. If more are wanted, each piece must be one component.
Embedding embed(LocalGraph& graph, const Buffer<Label>& pieces, Label n_pieces,
                const EmbedRequest& request, Stopwatch& watch);

/// The part of a degree below which a weight is lost to the eigensolver. For D − W that is only
/// what a sum rounds away, since heavy edges can be capped.
constexpr double weight_rounding(Laplacian laplacian) {
  return laplacian == Laplacian::unnormalized ? 0x1p-53 : 1e-12;
}

/// Scales each column to unit length, with its first clearly non-zero entry positive. Collective.
void standardize_columns(const Comm& comm, Matrix<double>& vectors);

/// For Journal::identify(): what decides the eigenvectors of a graph.
std::string eigen_facts(const Comm& comm, const Graph& graph, Laplacian laplacian,
                        const EigenOptions& eigen, std::uint64_t seed);

GraphFacts facts_of(const LocalGraph& graph, const Components& components);

}  // namespace rowflock
