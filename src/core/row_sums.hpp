#pragma once

#include <span>
#include <utility>

#include "core/partition.hpp"

namespace rowflock {

/// Adds up one sparse row at a time: Gilbert, Moler and Schreiber's sparse accumulator.
class RowSums {
 public:
  explicit RowSums(Index columns) : sums_(columns, 0.0), is_used_(columns, 0), used_(columns + 1) {}

  void add(Local column, double value) {
    used_[count_] = column;
    count_ += 1 - std::exchange(is_used_[column], 1);
    sums_[column] += value;
  }

  /// Calls `visit(column, sum)` for each sum but 0, and empties the row.
  template <class Visit>
  void drain(Visit visit) {
    for (const Local column : std::span(used_).first(std::exchange(count_, 0))) {
      is_used_[column] = 0;
      if (const double sum = std::exchange(sums_[column], 0.0); sum != 0) visit(column, sum);
    }
  }

 private:
  Buffer<double> sums_;
  Buffer<Local> is_used_;
  Buffer<Local> used_;
  Index count_ = 0;
};

}  // namespace rowflock
