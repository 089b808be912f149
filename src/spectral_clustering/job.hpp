#pragma once

#include "embedding/job.hpp"
#include "k_means/job.hpp"
#include "spectral_clustering/periphery.hpp"

namespace rowflock::spectral_clustering {

/// The first two stages are taken for the whole graph, and may be again for its core.
enum class Stage : std::int32_t { embed, assign, check_periphery };

struct State {
  Stage stage = Stage::embed;
  embedding::State eigensolver;
  embedding::Embedding embedding;
  /// The clusters that the eigenvectors are to give, or 0 until that is settled; and the rare
  /// groups that become clusters beside them.
  Label k = 0;
  Label n_rare = 0;
  k_means::State k_means;
  /// The clusters of the whole graph, once they are known.
  Buffer<Label> labels;
  /// Whether the work has moved on to the core, which is the graph without `periphery`.
  bool is_on_core = false;
  VertexSet periphery;
};

/// Clusters a graph by k-means on its first eigenvectors (Ng, Jordan and Weiss). If its periphery
/// takes one of the vectors or clusters, its core is clustered instead. Rare groups then take the
/// place of splits that are not real, and the rest of the periphery takes the labels of what it
/// hangs from. See Graph for `first_copies`.
JobPointer<SpectralResult> cluster(Hierarchy& hierarchy, const Buffer<Index>& first_copies,
                                   const SpectralOptions& options, State& state);

}  // namespace rowflock::spectral_clustering
