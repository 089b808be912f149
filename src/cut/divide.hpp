#pragma once

#include "core/random.hpp"
#include "cut/parts.hpp"

namespace rowflock::cut {

/// Recursive bisection, spread over the levels as in deep multilevel partitioning (Gottesbüren and
/// others): on each, parts are halved only for as long as they keep enough vertices. So no rank
/// ever needs more than a small graph, whatever k is. Everything is collective.
class Division {
 public:
  /// `limit` is the most that a final part may weigh.
  Division(Label n_parts, double limit) : spans_(n_parts, 0), limit_(limit) { spans_[0] = n_parts; }

  /// How many final parts, from each label up, that label stands for.
  const std::vector<Label>& spans() const { return spans_; }

  /// Different divisions of a graph that is small enough for each rank. The ranks share the work.
  std::vector<Buffer<Label>> start(const LocalGraph& graph, const Buffer<double>& weights,
                                   bool is_finest, Index count, Random random);

  /// Plans the halvings for the next level.
  void descend(const LocalGraph& graph, bool is_finest);

  /// Carries those out on one partition of it.
  void divide(Parts& parts, Random random) const;

 private:
  std::vector<Label> spans_;
  double limit_;
  /// The final parts of each part that is to be halved, and how often.
  std::vector<Range> ranges_;
  int depth_ = 0;
};

}  // namespace rowflock::cut
