#include "k_means/assignment/choices.hpp"

#include "comm/sharers.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/nearest.hpp"

namespace rowflock::k_means {
namespace {

/// About the number of clusters that border on one, in few columns.
constexpr Index list_length = 8;

}  // namespace

RowChoices::RowChoices(const Dataset& data, const Centers& centers)
    : data_(data), centers_(centers) {}

RowChoices::RowChoices(const Dataset& data, const Centers& centers, std::span<const Label> labels)
    : RowChoices(data, centers) {
  Nearest nearest = find_close(data, centers, list_length, INFINITY);
  lists_ = {std::move(nearest.centers), std::move(nearest.squares)};
  include(labels, list_length - 1);
}

RowChoices::RowChoices(const Dataset& data, const Centers& centers, std::span<const Label> labels,
                       std::span<const Label> targets, Random random)
    : RowChoices(data, centers) {
  const Index count = std::min(list_length, std::ssize(targets));
  const Centers some = shared_copy(data.comm(), centers, targets);
  const Nearest nearest = find_close(data, some, count, INFINITY);
  const Buffer<double> own = data.rows().distances(centers, labels);
  lists_ = {{nearest.centers.rows, count + 1}, {nearest.centers.rows, count + 1}};
  Buffer<Label> drawn(labels.size());
  for (Index row = 0; row < std::ssize(labels); ++row) {
    for (Index j = 0; j <= count; ++j) {
      lists_.clusters(row, j) = j == 0 ? labels[row] : targets[nearest.centers(row, j - 1)];
      lists_.costs(row, j) = j == 0 ? own[row] : nearest.squares(row, j - 1);
    }
    drawn[row] = targets[random.below(data.mine().begin + row, std::ssize(targets))];
  }
  // Otherwise rows that lie together would all want the same few targets.
  include(drawn, count);
}

void RowChoices::include(std::span<const Label> clusters, Index place) {
  std::vector<kernels::Match> missing;
  for (Local row = 0; row < std::ssize(clusters); ++row) {
    if (clusters[row] >= 0 && std::ranges::count(lists_.clusters.row(row), clusters[row]) == 0)
      missing.push_back({row, clusters[row]});
  }
  std::vector<double> squares(missing.size());
  data_.rows().distances(centers_, missing, squares.data());
  for (std::size_t i = 0; i < missing.size(); ++i) {
    lists_.clusters(missing[i].row, place) = missing[i].other;
    lists_.costs(missing[i].row, place) = squares[i];
  }
}

void RowChoices::for_each(const Sink& visit) const {
  for (Local row = 0; row < lists_.clusters.rows; ++row)
    visit(row, lists_.clusters.row(row), lists_.costs.row(row));
  if (!are_all()) return;
  const Buffer<Label> all = iota<Label>(centers_.rows);
  data_.rows().for_each_distances(
      0, centers_, [&](Local row, std::span<const double> squares) { visit(row, all, squares); });
}

Choices RowChoices::of(std::span<const Local> rows) const {
  if (!are_all()) return {take_rows(lists_.clusters, rows), take_rows(lists_.costs, rows)};
  Choices some{{std::ssize(rows), width()}, {std::ssize(rows), width()}};
  data_.rows()
      .gather(Comm(MPI_COMM_SELF), rows)
      ->for_each_distances(0, centers_, [&](Local i, std::span<const double> squares) {
        std::iota(some.clusters.row(i).begin(), some.clusters.row(i).end(), 0);
        std::ranges::copy(squares, &some.costs(i, 0));
      });
  return some;
}

}  // namespace rowflock::k_means
