#include "report/explanation.hpp"

#include <ranges>

#include "comm/sums.hpp"
#include "core/highest.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "kernels/neighbor_search.hpp"
#include "points/blocks.hpp"
#include "points/directions.hpp"
#include "points/survey.hpp"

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
constexpr Index most_mean_values = Index{1} << 22;
/// Finding them also takes the room of so many dense rows, however few the clusters are.
constexpr Index surveyed_rows = 64;

std::vector<double> spreads_of(const Comm& comm, const Clustering& clustering) {
  std::vector<double> spreads = sum_by_label(comm, clustering.squares, clustering.labels,
                                             static_cast<Label>(clustering.sizes.size()));
  for (auto [spread, size] : std::views::zip(spreads, clustering.sizes))
    spread = std::sqrt(spread / static_cast<double>(std::max<Index>(1, size)));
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
    for (const Label c : order | std::views::take(count)) listed.push_back({c, reason, spreads[c]});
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

/// Long IDs, such as paths, differ at their ends.
std::string end_of(const std::string& name, std::size_t most_bytes) {
  if (name.size() <= most_bytes) return name;
  const std::string mark = "…";
  std::size_t start = name.size() - most_bytes + mark.size();
  while ((name[start] & 0xC0) == 0x80) ++start;  // within a character of UTF-8
  return mark + name.substr(start);
}

/// Finds each listed cluster's rows that are nearest to its centre, and farthest.
void add_examples(const Comm& comm, const Clustering& clustering, const Names& names,
                  std::vector<Explanation::Cluster>& listed) {
  // Unlisted clusters share a last place, for which no row is good enough.
  std::vector<Index> place_of(clustering.sizes.size(), std::ssize(listed));
  for (Index place = 0; place < std::ssize(listed); ++place) place_of[listed[place].label] = place;
  // A cluster's first list goes by the squared distance, and its second by minus that.
  std::vector<std::array<kernels::Neighbor, n_examples>> lists(2 * listed.size());
  lists.resize(lists.size() + 2, {{{}, {}, {-INFINITY}}});
  for (Index i = 0; i < std::ssize(clustering.labels); ++i) {
    const Index place = place_of[clustering.labels[i]];
    kernels::offer(lists[2 * place], {clustering.squares[i], i});
    kernels::offer(lists[2 * place + 1], {-clustering.squares[i], i});
  }

  struct Named {
    Index list;
    double key;
    std::array<char, 128> name;
  };
  std::vector<Named> own;
  for (Index list = 0; list < 2 * std::ssize(listed); ++list) {
    for (const auto [key, row] : lists[list]) {
      if (std::isinf(key)) continue;
      Named& named = own.emplace_back(list, key);
      end_of(names.of_row(row), named.name.size() - 1)
          .copy(named.name.data(), named.name.size() - 1);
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

/// Each column's overall mean, and its standard deviation.
struct Columns {
  std::vector<double> means;
  std::vector<double> deviations;
};

/// Each column's variance within the clusters, of dense rows. Collective.
std::vector<double> variances_within(const Comm& comm, const Clustering& clustering, Index n) {
  const Matrix<double>& centers = *clustering.centers;
  const Index count = std::min(n, std::max(sample_values / centers.cols, fewest_sample_rows));
  const std::vector<Local> rows = stratified_rows(comm, clustering.rows.rows(), count, Random(0));
  std::vector<double> sums(centers.cols, 0.0);
  std::vector<double> squares(centers.cols, 0.0);
  comm.agree([&] {
    RowBuffer buffer;
    const DataView sample = read_rows(clustering.rows, rows, buffer);
    std::vector<double> row(centers.cols);
    for (Index i = 0; i < sample.rows(); ++i) {
      copy_row(sample, i, row);
      if (clustering.metric == Metric::cosine) make_unit(row);
      for (Index j = 0; j < centers.cols; ++j) {
        const double residual = row[j] - centers(clustering.labels[rows[i]], j);
        sums[j] += residual;
        squares[j] += residual * residual;
      }
    }
  });
  comm.allreduce(sums);
  comm.allreduce(squares);
  // A sample may miss a column's rare values. Its residuals then lean to one side, which they
  // seldom do by more than two standard errors.
  for (Index j = 0; j < centers.cols; ++j)
    squares[j] = std::max(squares[j], sums[j] * sums[j] / 4) / static_cast<double>(count);
  return squares;
}

Columns columns_of(const Comm& comm, const Clustering& clustering) {
  const Matrix<double>& centers = *clustering.centers;
  const Index n = std::reduce(clustering.sizes.begin(), clustering.sizes.end());
  Columns columns{std::vector(centers.cols, 0.0), clustering.rows.is_sparse()
                                                      ? std::vector(centers.cols, 0.0)
                                                      : variances_within(comm, clustering, n)};
  std::vector<double>& variances = columns.deviations;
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

void add_columns(const Clustering& clustering, const Columns& columns, const Names& names,
                 Explanation& explanation) {
  const Matrix<double>& centers = *clustering.centers;
  const auto cell = [&](Index j, double value) -> Explanation::Cell {
    const bool has_units = names.scaling != nullptr && clustering.metric == Metric::euclidean;
    const double scale = has_units ? names.scaling->scales[j] : 1;
    const double shown = value * scale + (has_units ? names.scaling->offsets[j] : 0);
    const double magnitude = std::log10(1 + std::abs(shown) / (scale * columns.deviations[j]));
    return {names.columns.of(j), shown, (value - columns.means[j]) / columns.deviations[j],
            std::max(3, 2 + static_cast<int>(std::round(magnitude)))};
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
  k_means::Fit fit;
  if (clustering.centers == nullptr) {
    const auto k = static_cast<Label>(clustering.sizes.size());
    if (std::max<Index>(k, surveyed_rows) * dim > most_mean_values) return {};
    // A report gets no memory for caches.
    const auto data = k_means::Dataset::of(comm, clustering.rows, clustering.metric, {},
                                           k_means::Upfront::nothing,
                                           std::make_shared<Workspace>(0, 0, MakeScratch()));
    comm.agree([&] { fit.labels.assign_range(clustering.labels); });
    fit = checking_reads(comm, data.workspace(),
                         [&] { return fit_of_labels(data, std::move(fit.labels), k); });
    clustering.centers = &fit.centers;
    clustering.squares = fit.costs;
  }

  Explanation explanation{{}, {}, {}, dim, clustering.metric == Metric::cosine};
  const std::vector<double> spreads = spreads_of(comm, clustering);
  for (const auto [spread, size] : std::views::zip(spreads, clustering.sizes))
    if (size > 0) explanation.spreads.push_back(spread);
  explanation.listed = clusters_to_list(clustering.sizes, spreads);
  add_examples(comm, clustering, names, explanation.listed);
  if (!names.columns.are_telling(clustering.rows)) return explanation;
  const Columns columns = columns_of(comm, clustering);
  if (comm.is_root()) add_columns(clustering, columns, names, explanation);
  return explanation;
}

}  // namespace rowflock::report
