#include "report/explanation.hpp"

#include <ranges>

#include "points/intake.hpp"
#include "report/cluster_moments.hpp"

namespace rowflock::report {
namespace {

/// Of many clusters, so many are listed for each extreme.
constexpr Index n_extremes = 5;
constexpr Index n_examples = 3;
constexpr Index n_traits = 3;
/// A smaller difference from the mean, in standard deviations, sets no cluster apart.
constexpr double least_trait = 0.25;
constexpr Index most_columns = 12;
/// The variance within clusters is taken from a sample of about so many values.
constexpr Index sample_values = 20'000;
constexpr Index fewest_sample_rows = 200;
/// Means of more values than this would take more memory than a picture is worth.
constexpr Index most_mean_values = Index{1} << 24;

std::vector<double> spreads_of(const Comm& comm, const Clustering& clustering) {
  // Neighbouring rows are often of one cluster, and would wait for each other's sums.
  constexpr Index strands = 4;
  const Index k = std::ssize(clustering.sizes);
  Matrix<double> sums(k, strands, 0.0);
  for (Index i = 0; i < std::ssize(clustering.labels); ++i)
    sums(clustering.labels[i], i % strands) += clustering.squares[i];
  comm.allreduce(sums.values);
  std::vector<double> spreads(k);
  for (Index c = 0; c < k; ++c)
    spreads[c] = std::sqrt(std::ranges::fold_left(sums.row(c), 0.0, std::plus()) /
                           static_cast<double>(std::max<Index>(1, clustering.sizes[c])));
  return spreads;
}

std::vector<Explanation::Cluster> clusters_to_list(std::span<const Index> sizes,
                                                   std::span<const double> spreads) {
  Buffer<Label> order = iota<Label>(std::ssize(sizes));
  std::erase_if(order, [&](Label c) { return sizes[c] == 0; });
  std::vector<Explanation::Cluster> listed;
  const auto list_first = [&](Index count, std::string_view reason, auto key) {
    std::ranges::partial_sort(order, order.begin() + count, {},
                              [&](Label c) { return std::pair(key(c), c); });
    for (const Label c : order | std::views::take(count)) listed.push_back({c, reason});
    order.erase(order.begin(), order.begin() + count);
  };
  if (std::ssize(order) <= few_clusters) {
    list_first(std::ssize(order), "", std::identity());
    return listed;
  }
  list_first(n_extremes, "largest", [&](Label c) { return -sizes[c]; });
  list_first(n_extremes, "smallest", [&](Label c) { return sizes[c]; });
  list_first(n_extremes, "widest", [&](Label c) { return -spreads[c]; });
  list_first(n_extremes, "tightest", [&](Label c) { return std::pair(sizes[c] == 1, spreads[c]); });
  return listed;
}

/// Finds each listed cluster's rows that are nearest to its centre, and farthest.
void add_examples(const Comm& comm, const Clustering& clustering, const Names& names,
                  std::vector<Explanation::Cluster>& listed) {
  struct Example {
    /// The squared distance for a typical row, and minus that for a distant one.
    double key = INFINITY;
    Index row = -1;
  };
  // Unlisted clusters share a last place, for which no row is good enough.
  std::vector<Index> place_of(clustering.sizes.size(), std::ssize(listed));
  for (Index place = 0; place < std::ssize(listed); ++place) place_of[listed[place].label] = place;
  std::vector<std::array<Example, n_examples>> lists(2 * listed.size());
  lists.resize(lists.size() + 2, {{{}, {}, {-INFINITY}}});
  const auto offer = [](std::array<Example, n_examples>& list, Example example) {
    if (!(example.key < list.back().key)) return;
    list.back() = example;
    std::ranges::stable_sort(list, {}, &Example::key);
  };
  for (Index i = 0; i < std::ssize(clustering.labels); ++i) {
    const Index place = place_of[clustering.labels[i]];
    offer(lists[2 * place], {clustering.squares[i], i});
    offer(lists[2 * place + 1], {-clustering.squares[i], i});
  }

  struct Named {
    Index list;
    double key;
    /// Longer names are cut off.
    std::array<char, 64> name;
  };
  std::vector<Named> own;
  for (Index list = 0; list < 2 * std::ssize(listed); ++list) {
    for (const auto [key, row] : lists[list]) {
      if (row < 0) continue;
      std::string name = names.of_row(row);
      Named& named = own.emplace_back(list, key);
      if (name.size() >= named.name.size()) name = fmt::format("{:.14}…", name);
      name.copy(named.name.data(), named.name.size() - 1);
    }
  }
  std::vector<Named> all = comm.concatenate(own);
  std::ranges::stable_sort(all, {}, &Named::key);
  for (const Named& named : all) {
    Explanation::Cluster& cluster = listed[named.list / 2];
    auto& rows = named.list % 2 == 0 ? cluster.typical_rows : cluster.distant_rows;
    if (std::ssize(rows) < n_examples) rows.emplace_back(named.name.data());
  }
}

/// Each column's mean over all rows, and its standard deviation.
struct Columns {
  std::vector<double> means;
  std::vector<double> deviations;
};

Columns columns_of(const Comm& comm, const Clustering& clustering) {
  const Matrix<double>& centers = *clustering.centers;
  const Index n = std::reduce(clustering.sizes.begin(), clustering.sizes.end());
  Columns columns{std::vector(centers.cols, 0.0), std::vector(centers.cols, 0.0)};
  std::vector<double>& variances = columns.deviations;
  if (!clustering.rows.is_sparse()) {
    const Index count = std::min(n, std::max(sample_values / centers.cols, fewest_sample_rows));
    const std::vector<Local> rows = stratified_rows(comm, clustering.rows.rows(), count, Random(0));
    comm.agree([&] {
      RowBuffer buffer;
      const DataView sample = read_rows(clustering.rows, rows, buffer);
      for (Index i = 0; i < sample.rows(); ++i) {
        for_each_entry(sample, i, clustering.metric, [&](Index j, double value) {
          variances[j] += std::pow(value - centers(clustering.labels[rows[i]], j), 2) /
                          static_cast<double>(count);
        });
      }
    });
    comm.allreduce(variances);
  }
  if (!comm.is_root()) return columns;
  for (Index c = 0; c < centers.rows; ++c) {
    const double share = ratio(clustering.sizes[c], n);
    for (Index j = 0; j < centers.cols; ++j) columns.means[j] += share * centers(c, j);
  }
  for (Index c = 0; c < centers.rows; ++c) {
    const double share = ratio(clustering.sizes[c], n);
    for (Index j = 0; j < centers.cols; ++j)
      variances[j] += share * std::pow(centers(c, j) - columns.means[j], 2);
  }
  // Among words or genes, a rare column's own deviation would make it stand out by chance.
  if (clustering.rows.is_sparse()) std::ranges::fill(variances, std::ranges::max(variances));
  for (Index j = 0; j < centers.cols; ++j) {
    const bool is_constant = std::sqrt(variances[j]) <= 1e-12 * std::abs(columns.means[j]);
    variances[j] = is_constant ? INFINITY : std::sqrt(variances[j]);
  }
  return columns;
}

/// The positions of the highest positive values, up to `count`, the highest first.
Buffer<Index> highest(std::span<const double> values, Index count) {
  Buffer<Index> order = iota<Index>(std::ssize(values));
  std::erase_if(order, [&](Index j) { return !(values[j] > 0); });
  const auto end = order.begin() + std::min(count, std::ssize(order));
  std::ranges::partial_sort(order, end, {}, [&](Index j) { return std::pair(-values[j], j); });
  order.erase(end, order.end());
  return order;
}

void add_columns(const Clustering& clustering, const Columns& columns, const Names& names,
                 Explanation& explanation) {
  const Matrix<double>& centers = *clustering.centers;
  const auto cell = [&](Index j, double value) -> Explanation::Cell {
    const bool has_units = names.scaling != nullptr && clustering.metric == Metric::euclidean;
    return {j < std::ssize(names.columns) ? names.columns[j] : fmt::format("x{}", j),
            has_units ? value * names.scaling->scales[j] + names.scaling->offsets[j] : value,
            (value - columns.means[j]) / columns.deviations[j]};
  };
  std::vector<double> most(centers.cols, 0.0);
  std::vector<double> own(centers.cols);
  for (Explanation::Cluster& cluster : explanation.listed) {
    for (Index j = 0; j < centers.cols; ++j) {
      const double deviations =
          (centers(cluster.label, j) - columns.means[j]) / columns.deviations[j];
      own[j] = clustering.rows.is_sparse() ? deviations : std::abs(deviations);
    }
    // Each cluster's first trait comes before any cluster's second.
    for (const auto [place, j] : std::views::enumerate(highest(own, most_columns))) {
      most[j] =
          std::max(most[j], static_cast<double>(most_columns - place) + own[j] / (1 + own[j]));
      if (place < n_traits && own[j] >= least_trait)
        cluster.traits.push_back(cell(j, centers(cluster.label, j)));
    }
  }
  Buffer<Index> shown = highest(most, most_columns);
  std::ranges::sort(shown);
  for (const Index j : shown) {
    explanation.overall.push_back(cell(j, columns.means[j]));
    for (Explanation::Cluster& cluster : explanation.listed)
      cluster.cells.push_back(cell(j, centers(cluster.label, j)));
  }
}

}  // namespace

Explanation explain(const Comm& comm, const Clustering& given, const Names& names) {
  Clustering clustering = given;
  const Index dim = clustering.rows.dim();
  Matrix<double> means;
  if (clustering.centers == nullptr) {
    if (std::ssize(clustering.sizes) * dim > most_mean_values) return {};
    means = cluster_means(comm, clustering);
    clustering.centers = &means;
  }
  Buffer<double> squares;
  comm.agree([&] {
    if (clustering.squares.size() != clustering.labels.size())
      clustering.squares = squares = squared_distances(clustering, *clustering.centers);
  });

  Explanation explanation{spreads_of(comm, clustering), {}, {}, dim};
  explanation.listed = clusters_to_list(clustering.sizes, explanation.spreads);
  add_examples(comm, clustering, names, explanation.listed);
  if (names.columns.empty() && dim > most_unnamed_columns && !clustering.rows.is_sparse())
    return explanation;
  const Columns columns = columns_of(comm, clustering);
  if (comm.is_root()) add_columns(clustering, columns, names, explanation);
  return explanation;
}

}  // namespace rowflock::report
