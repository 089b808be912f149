#pragma once

#include "k_means/assignment/transport.hpp"
#include "k_means/job.hpp"

namespace rowflock::k_means {

/// The refinements work on a sample of so many rows for each centre, and on fewer where each row
/// costs more.
constexpr Index refinement_rows = 512;
constexpr Index dear_refinement_rows = 256;
/// In clusters of up to this many rows, each row holds its centre near, and Lloyd's method stalls.
constexpr Index small_cluster = 48;

/// Which stages one start takes, and by which method, as the options and the shape of the data
/// decide.
class Plan {
 public:
  /// Collective. Throws InputError for impossible size bounds.
  Plan(const Dataset& data, const KMeansOptions& options, Random random);

  bool by_hartigan() const { return by_hartigan_; }
  /// `latest` is the fit that the stages so far have left.
  bool takes(Stage stage, const Fit& latest) const;
  /// The job of the stage that `state` is at. Collective.
  JobPointer<Fit> begin(Start& state) const;

 private:
  bool seeds_by_plus_plus() const;
  bool breaks_bounds(const Fit& fit) const;
  JobPointer<Fit> seed(Start& state) const;
  JobPointer<Fit> refine(Start& state) const;
  JobPointer<Fit> solve(Start& state) const;
  JobPointer<Fit> prepare_for_bounds(Start& state) const;

  const Dataset& data_;
  const KMeansOptions& options_;
  Index k_;
  Stop stop_;
  std::optional<SizeBounds> bounds_;
  bool by_hartigan_;
  Random random_;
};

}  // namespace rowflock::k_means
