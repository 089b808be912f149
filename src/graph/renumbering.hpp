#pragma once

#include "core/rows.hpp"
#include "graph/local_graph.hpp"

namespace rowflock {

/// Gives vertices new global numbers, and deals them evenly to the ranks in that order. A vertex
/// whose new number is negative is dropped. Everything is collective.
class Renumbering {
 public:
  /// `numbers` has an entry for each own vertex; those that are kept run from 0 without gaps.
  Renumbering(const Comm& comm, Buffer<Index> numbers);

  /// Keeps the own vertices for which `keep(vertex)` holds, in their order.
  template <class Keep>
  static Renumbering keeping(const LocalGraph& graph, Keep keep) {
    Buffer<Index> numbers = iota<Index>(graph.rows());
    Index next = graph.comm().sum_before(Index{std::ranges::count_if(numbers, keep)});
    for (Index& number : numbers) number = keep(number) ? next++ : -1;
    return {graph.comm(), std::move(numbers)};
  }

  Index total_rows() const { return layout_.total(); }

  /// The graph among the kept vertices.
  LocalGraph apply(const LocalGraph& graph) const;

  /// Rows of `width` values of the old vertices, for the new ones.
  template <class T>
  Buffer<T> forward(const Buffer<T>& rows, Index width = 1) const {
    const Buffer<T> arrivals =
        shuffle_.send(take_rows(rows.data(), width, kept_).values.data(), width);
    Buffer<T> placed(arrivals.size());
    for (Index i = 0; i < std::ssize(places_); ++i)
      std::copy_n(&arrivals[i * width], width, &placed[places_[i] * width]);
    return placed;
  }

  /// Rows of `width` values of the new vertices, for the old ones.
  template <class T>
  Buffer<T> backward(const Buffer<T>& rows, Index width, T for_dropped) const {
    Buffer<T> answers(places_.size() * width);
    for (Index i = 0; i < std::ssize(places_); ++i) {
      std::copy_n(&rows[places_[i] * width], width, &answers[i * width]);
    }
    answers = shuffle_.reply(answers.data(), width);
    Buffer<T> all(numbers_.size() * width, for_dropped);
    for (Index i = 0; i < std::ssize(kept_); ++i) {
      std::copy_n(&answers[i * width], width, &all[kept_[i] * width]);
    }
    return all;
  }

 private:
  const Comm& comm_;
  Buffer<Index> numbers_;
  /// In order of their new rank.
  Buffer<Local> kept_;
  Partition layout_;
  Shuffle shuffle_;
  /// The new local number of each vertex that arrives here.
  Buffer<Local> places_;
};

}  // namespace rowflock
