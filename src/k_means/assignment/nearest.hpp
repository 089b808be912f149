#pragma once

#include "k_means/rows/dataset.hpp"

// The Z step alone, by the dataset's kind of search. Everything is collective.

namespace rowflock::k_means {

/// Whether a pass over all centres is so dear that a fit should make only a few.
bool is_large(Index k, Index dim);

/// Whether rows are searched on a grid. Sparse ones are not, and for one column, sorting beats it.
bool suits_grid(const Dataset& data);

/// Both of those.
bool are_many(const Dataset& data, Index k);

/// For Lloyd's method. An approximate one goes by the `previous` labels, which may be empty at
/// first, and updates them.
std::unique_ptr<Assigner> assigner_for(const Dataset& data, const Centers& start,
                                       Buffer<Label>& previous);

/// The fit that gives each row its nearest centre. `guesses` are good labels, or none on any rank.
Fit assign_nearest(const Dataset& data, Centers centers,
                   std::optional<std::span<const Label>> guesses = {});

/// For each local row, nearest first, and the lowest of equals.
struct Nearest {
  Matrix<Label> centers;
  Matrix<double> squares;
};

/// An approximate search takes `guesses` in too, so that no row's first centre is further than its
/// guess.
Nearest find_nearest(const Dataset& data, const Centers& centers, Index count,
                     std::optional<std::span<const Label>> guesses = {});

/// A quicker search for a solver's lists, which may miss a few of many centres. A list ends in −1
/// from the first centre that is more than `reach` times as far as the nearest, squared.
Nearest find_close(const Dataset& data, const Centers& centers, Index count, double reach);

/// Labels the fit's rows by their first centres.
void take_first(const Dataset& data, const Nearest& nearest, Fit& fit);

/// On a sample, the share of the listed centres that are as near as the true ones.
double measure_recall(const Dataset& data, const Centers& centers, const Matrix<Label>& listed);

}  // namespace rowflock::k_means
