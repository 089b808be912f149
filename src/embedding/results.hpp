#pragma once

#include "graph/components.hpp"
#include "rowflock/spectral.hpp"

// Putting eigenvectors, and what is known of them, into the form that callers get.

namespace rowflock::embedding {

/// Scales each column to unit length, with its first clearly non-zero entry positive. Collective.
void standardize_columns(const Comm& comm, Matrix<double>& vectors);

/// The rows without the factor √degree that those of the symmetric Laplacian have.
Matrix<double> without_degrees(Matrix<double> vectors, std::span<const double> degrees,
                               Laplacian laplacian);

GraphFacts facts_of(const LocalGraph& graph, const Components& components);

/// Copies the counts of products.
void carry_work(const Spectrum& from, Spectrum& to);

}  // namespace rowflock::embedding
