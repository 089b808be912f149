#pragma once

#include "core/rows.hpp"
#include "graph/local_graph.hpp"

namespace rowflock {

/// Gives vertices new global numbers, and deals them to the ranks in that order: evenly, unless a
/// layout is given. A vertex whose new number is −1 is dropped. Everything is collective.
class Renumbering {
 public:
  /// `numbers` has an entry for each own vertex; those that are kept run from 0 without gaps.
  Renumbering(const Comm& comm, Buffer<Index> numbers, std::optional<Partition> layout = {});

  /// Keeps the own vertices for which `keep(vertex)` holds, in their order.
  template <class Keep>
  static Renumbering keeping(const LocalGraph& graph, Keep keep) {
    Buffer<Index> numbers = iota<Index>(graph.rows());
    Index next = graph.comm().sum_before(Index{std::ranges::count_if(numbers, keep)});
    for (Index& number : numbers) number = keep(number) ? next++ : -1;
    return {graph.comm(), std::move(numbers)};
  }

  /// For one that drops no vertex.
  Renumbering inverse() const;

  /// The graph among the kept vertices. It frees the given one as early as it can.
  LocalGraph apply(LocalGraph&& graph) const {
    return apply(graph, [&] {
      graph.targets = Buffer<Local>();
      graph.weights = Buffer<double>();
    });
  }
  LocalGraph apply(const LocalGraph& graph) const {
    return apply(graph, [] {});
  }

  /// The old vertices' rows of `width` values, for the new ones.
  template <class T>
  Buffer<T> forward(const Buffer<T>& rows, Index width = 1) const {
    Buffer<T> arrivals(places_.size() * width);
    exchange_.send_listed(rows.data(), kept_, arrivals.data(), width);
    return put_rows(arrivals, width, places_, Buffer<T>(arrivals.size()));
  }

  /// The new vertices' rows, for the old ones.
  template <class T>
  Buffer<T> backward(const Buffer<T>& rows, T for_dropped = {}, Index width = 1) const {
    Buffer<T> answers(numbers_.size() * width, for_dropped);
    exchange_.reply_listed(take_rows(rows.data(), width, places_).values.data(), answers.data(),
                           kept_, width);
    return answers;
  }

  Matrix<double> forward(const Matrix<double>& rows) const {
    return Matrix<double>::of(forward(rows.values, rows.cols), rows.cols);
  }
  Matrix<double> backward(const Matrix<double>& rows) const {
    return Matrix<double>::of(backward(rows.values, 0.0, rows.cols), rows.cols);
  }

 private:
  template <class T>
  static Buffer<T> put_rows(const Buffer<T>& rows, Index width, const Buffer<Local>& places,
                            Buffer<T> into) {
    for (Index i = 0; i < std::ssize(places); ++i)
      std::copy_n(rows.data() + i * width, width, into.data() + places[i] * width);
    return into;
  }

  /// Fills in `kept_`, and returns the way of those vertices to their new ranks.
  Exchange sort_by_rank();
  LocalGraph apply(const LocalGraph& graph, const std::function<void()>& after_packing) const;

  const Comm& comm_;
  Buffer<Index> numbers_;
  Partition layout_;
  /// In order of their new rank.
  Buffer<Local> kept_;
  Exchange exchange_;
  /// The new local number of each vertex that arrives here.
  Buffer<Local> places_;
};

}  // namespace rowflock
