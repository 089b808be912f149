#include "k_means/assignment/nearest.hpp"

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/center_search.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// k is large from here on, and sooner if the centres have so many values in all. Below that,
/// Lloyd's bounds skip most of the work.
constexpr Index large_k = 4096;
constexpr Index fewest_large_k = 512;
constexpr Index large_values = 65536;
/// Up to so many values, and a few for each centre, exact distances to all centres cost less than a
/// screen.
constexpr Index table_values = 4096;
constexpr Index table_overhead = 8;
/// The share of the nearest centres that an approximate search aims at, and that for a solver's
/// lists.
constexpr double approximate_recall = 0.99;
constexpr double close_recall = 0.95;
constexpr Index rows_for_recall = 2000;

/// Searches afresh each time, and moves a row only to a nearer centre.
class ApproximateAssigner final : public Assigner {
 public:
  ApproximateAssigner(const Dataset& data, Buffer<Label>& previous)
      : Assigner(data.rows().size()), data_(data), previous_(previous) {}

  void reassign(const Centers& centers, const MoveSink& report) override {
    const Nearest nearest = find_nearest(
        data_, centers, 1,
        data_.comm().any(!previous_.empty()) ? CenterSearch::Guesses(previous_) : std::nullopt);
    previous_ = nearest.centers.values;
    move_to(previous_, report);
  }

 private:
  const Dataset& data_;
  Buffer<Label>& previous_;
};

class Lists {
 public:
  Lists(const Dataset& data, Index count, double reach) : data_(data), reach_(reach) {
    data.comm().agree([&] { found = {{data.rows().size(), count}, {data.rows().size(), count}}; });
  }

  NearestSink sink() {
    return [this](Range rows, const Matrix<Neighbor>& nearest) {
      for (Index i = 0; i < rows.size(); ++i) store(rows.begin + i, nearest.row(i));
    };
  }

  void fill_from_table(const Centers& centers) {
    std::vector<Neighbor> list(found.centers.cols);
    std::vector<Label> within(centers.rows);
    data_.rows().for_each_nearest(data_.comm(), centers, found.centers.cols,
                                  [&](Local row, std::span<const double> squares) {
                                    double least = INFINITY;
#pragma omp simd reduction(min : least)
                                    for (std::size_t c = 0; c < squares.size(); ++c)
                                      least = std::min(least, squares[c]);
                                    const double limit = limit_for(least);
                                    std::size_t count = 0;
                                    for (Label c = 0; c < std::ssize(squares); ++c) {
                                      within[count] = c;
                                      count += squares[c] <= limit ? 1 : 0;
                                    }
                                    std::ranges::fill(list, Neighbor{});
                                    for (const Label c : std::span(within).first(count))
                                      kernels::offer(list, {squares[c], c});
                                    store(row, list);
                                  });
  }

  Nearest found;

 private:
  double limit_for(double least) const { return std::isinf(reach_) ? reach_ : reach_ * least; }

  void store(Index row, std::span<const Neighbor> list) {
    const double limit = limit_for(list[0].square);
    for (Index j = 0; j < std::ssize(list); ++j) {
      found.centers(row, j) = list[j].square <= limit ? static_cast<Label>(list[j].row) : -1;
      found.squares(row, j) = list[j].square;
    }
  }

  const Dataset& data_;
  double reach_;
};

bool suits_table(const Dataset& data, const Centers& centers) {
  return data.rows().dense() == nullptr ||
         centers.rows * (centers.cols + table_overhead) <= table_values;
}

bool is_approximate(const Dataset& data, Index k) {
  return data.search() == Search::approximate && are_many(data, k);
}

}  // namespace

bool is_large(Index k, Index dim) {
  return k >= large_k || (k >= fewest_large_k && k * dim >= large_values);
}

bool suits_grid(const Dataset& data) {
  return data.rows().dense() != nullptr && data.rows().dim() > 1;
}

bool are_many(const Dataset& data, Index k) {
  return is_large(k, data.rows().dim()) && suits_grid(data);
}

std::unique_ptr<Assigner> assigner_for(const Dataset& data, const Centers& start,
                                       Buffer<Label>& previous) {
  std::unique_ptr<Assigner> assigner;
  data.comm().agree([&] {
    assigner = is_approximate(data, start.rows)
                   ? std::make_unique<ApproximateAssigner>(data, previous)
                   : data.rows().assigner(data.comm(), start);
  });
  return assigner;
}

Fit assign_nearest(const Dataset& data, Centers centers,
                   std::optional<std::span<const Label>> guesses) {
  Fit fit{std::move(centers)};
  if (are_many(data, fit.centers.rows)) {
    take_first(data, find_nearest(data, fit.centers, 1, guesses), fit);
    return fit;
  }
  std::unique_ptr<Assigner> assigner = assigner_for(data, fit.centers, fit.labels);
  assigner->reassign(fit.centers, [](std::span<const Move> /*moves*/) {});
  fit.labels = std::exchange(assigner, {})->release_labels();
  fit.masses = data.masses(fit.labels, static_cast<Label>(fit.centers.rows));
  return evaluate(data, std::move(fit));
}

void take_first(const Dataset& data, const Nearest& nearest, Fit& fit) {
  fit.labels = take_columns(nearest.centers, {0, 1}).values;
  fit.masses = data.masses(fit.labels, static_cast<Label>(fit.centers.rows));
  fit = evaluate(data, std::move(fit), take_columns(nearest.squares, {0, 1}).values);
}

Nearest find_nearest(const Dataset& data, const Centers& centers, Index count,
                     std::optional<std::span<const Label>> guesses) {
  Lists lists(data, count, INFINITY);
  if (suits_table(data, centers)) {
    lists.fill_from_table(centers);
  } else if (!is_approximate(data, centers.rows)) {
    CenterSearch(data, centers).exact(count, guesses, lists.sink());
  } else {
    CenterSearch(data, centers).approximate(count, approximate_recall, guesses, lists.sink());
  }
  return std::move(lists.found);
}

Nearest find_close(const Dataset& data, const Centers& centers, Index count, double reach) {
  Lists lists(data, count, reach);
  if (suits_table(data, centers)) {
    lists.fill_from_table(centers);
  } else {
    CenterSearch(data, centers).approximate(count, close_recall, {}, lists.sink());
  }
  return std::move(lists.found);
}

double measure_recall(const Dataset& data, const Centers& centers, const Matrix<Label>& listed) {
  if (data.rows().dense() == nullptr) return 1;  // their search is exact
  const DenseRows& rows = *data.rows().dense();
  const std::vector<Local> sample =
      stratified_rows(data.comm(), rows.size(), rows_for_recall, Random(3));
  const Matrix<Neighbor> truth = nearest_of_sample(rows, sample, centers, listed.cols);
  std::vector<kernels::Match> matches;
  for (const Local row : sample) {
    for (const Label center : listed.row(row)) matches.push_back({row, center});
  }
  std::vector<double> squares(matches.size());
  rows.distances(centers, matches, squares.data());
  Index hits = 0;
  for (Index e = 0; e < std::ssize(squares); ++e)
    hits += squares[e] <= truth.row(e / listed.cols).back().square ? 1 : 0;
  const Index all = data.comm().sum(std::ssize(squares));
  return ratio(data.comm().sum(hits), all);
}

}  // namespace rowflock::k_means
