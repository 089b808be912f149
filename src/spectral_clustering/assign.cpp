#include "spectral_clustering/assign.hpp"

#include "spectral_clustering/labels.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// Some lighter cut can nearly always be found, so it takes this factor to overrule k-means.
constexpr double far_lighter = 2;
class Assign final : public Job<Buffer<Label>> {
 public:
  Assign(const LocalGraph& graph, const embedding::Embedding& embedding, Label k,
         const SpectralOptions& options, k_means::State& state)
      : graph_(graph),
        embedding_(embedding),
        k_(k),
        options_(options),
        coordinates_(graph.comm(), embedding.vectors, k, options),
        points_(coordinates_.diffusion_points(embedding.spectrum)),
        data_(k_means::Dataset::of(graph.comm(), points_, Metric::euclidean)),
        k_means_(k_means::fit(data_, {.n_clusters = k, .seed = options.seed}, state)) {}

  std::optional<Buffer<Label>> step() override {
    const std::optional<k_means::Fit> fit = k_means_->step();
    if (!fit) return {};
    Buffer<Label> labels = coordinates_.for_all_vertices(fit->labels);
    spread_labels(graph_, labels, k_);
    const QuotientGraph direct(graph_, labels, k_, embedding_.spectrum.regularization);
    const QuotientGraph merged = merge_fine_groups(graph_, embedding_, k_, options_);
    const bool overrules = std::ssize(merged.groups()) == k_ &&
                           far_lighter * relative_cut(merged) < relative_cut(direct);
    return overrules ? merged.labels() : labels;
  }

 private:
  const LocalGraph& graph_;
  const embedding::Embedding& embedding_;
  Label k_;
  const SpectralOptions& options_;
  Coordinates coordinates_;
  Matrix<float> points_;
  k_means::Dataset data_;
  JobPointer<k_means::Fit> k_means_;
};

}  // namespace

QuotientGraph merge_fine_groups(const LocalGraph& graph, const embedding::Embedding& embedding,
                                Label k, const SpectralOptions& options) {
  const auto n_groups = static_cast<Label>(2 * (k + spare_vectors));
  Buffer<Label> groups =
      Coordinates(graph.comm(), embedding.vectors, k, options).cluster_finely(n_groups);
  spread_labels(graph, groups, n_groups);
  QuotientGraph quotient(graph, groups, n_groups, embedding.spectrum.regularization);
  merge_down(quotient, k);
  return quotient;
}

JobPointer<Buffer<Label>> assign_clusters(const LocalGraph& graph,
                                          const embedding::Embedding& embedding, Label k,
                                          const SpectralOptions& options, k_means::State& state) {
  return std::make_unique<Assign>(graph, embedding, k, options, state);
}

}  // namespace rowflock::spectral_clustering
