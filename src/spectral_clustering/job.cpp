#include "spectral_clustering/job.hpp"

#include <cmath>

#include "comm/repartition.hpp"
#include "comm/sums.hpp"
#include "embedding/results.hpp"
#include "graph/assemble.hpp"
#include "k_means/options.hpp"
#include "spectral_clustering/assign.hpp"
#include "spectral_clustering/labels.hpp"
#include "spectral_clustering/real_splits.hpp"

namespace rowflock::spectral_clustering {
namespace {

void check_options(const SpectralOptions& options, Index n) {
  const Label k = options.n_clusters.value_or(2);
  if (k < 1) refuse("`n_clusters` must be at least 1, not {}", k);
  if (k > n) refuse("k = {} exceeds the {} vertices; lower `n_clusters`", k, n);
  if (options.max_clusters < 2)
    refuse("`max_clusters` must be at least 2, not {}", options.max_clusters);
  const double tau = options.regularization.value_or(0);
  if (!(tau >= 0 && tau <= largest_weight))
    refuse("`regularization` must be auto, or from 0 to 1e100, not {}", tau);
  if (tau > 0 && options.laplacian == Laplacian::unnormalized) {
    refuse(
        "`regularization` needs a normalized Laplacian; on D − W it would change no eigenvector");
  }
}

/// The vertices that are no copy of an earlier one. Throws InputError if `firsts` is malformed.
Index count_different(const Halo& halo, const Buffer<Index>& firsts) {
  if (!halo.comm().any(!firsts.empty())) return halo.layout().total();
  Index count = 0;
  halo.comm().agree([&] {
    for (Index v = 0; v < halo.n_own(); ++v) {
      if (std::ssize(firsts) != halo.n_own() || firsts[v] < 0 || firsts[v] > halo.global(v)) {
        refuse("the graph's first_copies do not fit its rows");
      }
      count += firsts[v] == halo.global(v) ? 1 : 0;
    }
  });
  return halo.comm().sum(count);
}

/// Along a shape without clusters, the square roots of the eigenvalues rise evenly or ever more
/// slowly, so a gap among those marks clusters.
Label widest_gap(std::span<const double> eigenvalues, Label least) {
  const auto gap = [&](Label k) {
    return std::sqrt(eigenvalues[k]) - std::sqrt(eigenvalues[k - 1]);
  };
  Label best = least;
  for (Label k = least + 1; k < std::ssize(eigenvalues); ++k) best = gap(k) > gap(best) ? k : best;
  return best;
}

/// Puts the vector that each of the first rare groups has once it is cut off before the core's.
void add_rare_vectors(const LocalGraph& graph, const Buffer<Label>& group_of, Label n_rare,
                      Laplacian laplacian, SpectralResult& result) {
  const Buffer<double> degrees = graph.degrees();
  Matrix<double> all(graph.rows(), n_rare + result.embedding.cols, 0.0);
  for (Index v = 0; v < graph.rows(); ++v) {
    std::ranges::copy(result.embedding.row(v), &all(v, n_rare));
    if (group_of[v] >= 0)
      all(v, group_of[v]) = laplacian == Laplacian::symmetric ? std::sqrt(degrees[v]) : 1;
  }
  embedding::standardize_columns(graph.comm(), all);
  result.embedding = std::move(all);
  Spectrum& spectrum = result.spectrum;
  const Index count = std::ssize(spectrum.eigenvalues);
  spectrum.eigenvalues.insert(spectrum.eigenvalues.begin(), n_rare, 0.0);
  spectrum.residuals.insert(spectrum.residuals.begin(), n_rare, 0.0);
  spectrum.next_eigenvalues.insert(spectrum.next_eigenvalues.begin(),
                                   spectrum.eigenvalues.begin() + count,
                                   spectrum.eigenvalues.end());
  spectrum.eigenvalues.resize(count);
  spectrum.residuals.resize(count);
}

/// The graph without its periphery.
struct Core {
  RareGroups rare;
  Renumbering from_whole;
  Hierarchy hierarchy;

  Core(const LocalGraph& whole, const State& state, Label most_rare, bool only_separate)
      : rare(find_rare_groups(whole, state.periphery, state.labels, most_rare, only_separate)),
        from_whole(Renumbering::keeping(whole, [&](Index v) { return state.periphery[v] == 0; })),
        hierarchy(from_whole.apply(whole)) {}
};

class Cluster final : public Job<SpectralResult> {
 public:
  Cluster(Hierarchy& hierarchy, const Buffer<Index>& first_copies, const SpectralOptions& options,
          State& state)
      : whole_(hierarchy),
        comm_(hierarchy.graph().comm()),
        first_copies_(first_copies),
        options_(options),
        state_(state) {
    check_options(options, whole_.graph().total_rows());
    n_different_ = count_different(whole_.graph().halo, first_copies);
    if (options.n_clusters > n_different_)
      throw k_means::TooFewPoints(*options.n_clusters, n_different_);
    most_ = options.n_clusters.value_or(
        static_cast<Label>(std::min<Index>(options.max_clusters, n_different_)));
    move_rows(comm_, state.labels, whole_.given_layout());
    move_rows(comm_, state.periphery, whole_.given_layout());
  }

  std::optional<SpectralResult> step() override {
    if (components_.count == 0) {
      prepare();
    } else if (state_.stage == Stage::embed) {
      embed();
    } else if (state_.stage == Stage::assign) {
      return assign();
    } else {
      return check_periphery();
    }
    return {};
  }

  Status status() const override {
    if (components_.count == 0) return {Task::finding_components};
    if (state_.stage == Stage::embed) return embed_ ? embed_->status() : Status{Task::ordering};
    return {state_.stage == Stage::assign ? Task::assigning : Task::finding_periphery};
  }

  void update_state() override {
    if (embed_) embed_->update_state();
  }

 private:
  /// The graph that is being clustered.
  Hierarchy& current() { return core_ ? core_->hierarchy : whole_; }

  void prepare() {
    components_ = find_components_above_rounding(whole_.graph(), std::max(most_, listed_components),
                                                 embedding::weight_rounding(options_.laplacian));
    facts_ = embedding::facts_of(whole_.graph(), components_);
    state_.is_on_core ? turn_to_core() : request_vectors();
    move_rows(comm_, state_.embedding.vectors, current().given_layout());
  }

  void turn_to_core() {
    core_.emplace(whole_.graph(), state_, most_ - 1, !options_.n_clusters);
    components_ = find_components(core_->hierarchy.graph(), std::max(most_, listed_components));
    request_vectors();
  }

  /// Each component has a known eigenvector. If there are enough, they are packed into the
  /// clusters.
  void request_vectors() {
    const LocalGraph& graph = current().graph();
    const auto most = static_cast<Label>(std::min<Index>(most_, graph.total_rows()));
    const bool components_suffice = components_.count >= most;
    const bool needs_gap = !options_.n_clusters && !components_suffice;
    request_ = {.pieces = components_suffice ? pack_components(graph, components_, most)
                                             : components_.places(),
                .n_pieces = components_suffice ? most : static_cast<Label>(components_.count),
                .count = std::min<Index>(needs_gap ? most + 1 : most, graph.total_rows()),
                .spares = needs_gap ? 0 : spare_vectors,
                .laplacian = options_.laplacian,
                .regularization = components_suffice ? 0 : options_.regularization.value_or(0),
                .eigen = options_.eigen,
                .seed = options_.seed};
    components_ = {.count = components_.count};
  }

  void embed() {
    auto found = step_part(
        embed_, [&] { return embedding::embed(current(), request_, state_.eigensolver); });
    if (!found) return;
    state_.embedding = *std::move(found);
    state_.eigensolver = {};
    state_.stage = Stage::assign;
  }

  /// Settles k, and on the core, how many of its splits give way to rare groups.
  void choose_k() {
    const embedding::Embedding& embedding = state_.embedding;
    Label& k = state_.k;
    k = options_.n_clusters.value_or(std::min(
        most_, widest_gap(embedding.spectrum.eigenvalues, std::max(2, request_.n_pieces))));
    if (!core_ || core_->rare.groups.empty()) return;
    // Where k is free, separate groups need displace nothing, but they spare the core a false
    // split.
    const std::vector<RareGroup> candidates =
        options_.n_clusters ? core_->rare.groups : std::vector<RareGroup>(k, {INFINITY, false});
    if (components_.count < k) {
      const LocalGraph& graph = current().graph();
      k -= count_displaced_splits(graph, embedding.vectors, options_.laplacian,
                                  merge_fine_groups(graph, embedding, k, options_).labels(), k,
                                  candidates);
    }
    state_.n_rare = std::min(static_cast<Label>(core_->rare.groups.size()), most_ - k);
  }

  std::optional<SpectralResult> assign() {
    // Samples and ties go by vertex number, and only the given order is the same on any ranks.
    current().restore_order();
    if (state_.k == 0) choose_k();
    const LocalGraph& graph = current().graph();
    std::optional<Buffer<Label>> labels =
        state_.k == request_.n_pieces ? request_.pieces : step_part(assign_, [&] {
          return assign_clusters(graph, state_.embedding, state_.k, options_, state_.k_means);
        });
    if (!labels) return {};
    if (core_) return finish(with_periphery(*labels));
    state_.labels = *std::move(labels);
    state_.k_means = {};
    if (!has_concentrated_vector(graph, state_.embedding.vectors))
      return finish(result_of(state_.labels));
    state_.stage = Stage::check_periphery;
    return {};
  }

  std::optional<SpectralResult> check_periphery() {
    VertexSet periphery = find_periphery(whole_.graph(), state_.labels, options_);
    SpectralResult result = result_of(state_.labels);
    if (!holds_vector_or_cluster(comm_, periphery, result.embedding, result.labels) ||
        comm_.sum(Index{std::ranges::count(periphery, 0)}) <= 2 * state_.embedding.vectors.cols)
      return finish(std::move(result));
    state_ = {};
    state_.labels = std::move(result.labels);
    state_.periphery = std::move(periphery);
    state_.is_on_core = true;
    embedding::carry_work(result.spectrum, state_.eigensolver.partial.spectrum);
    turn_to_core();
    return {};
  }

  SpectralResult result_of(Buffer<Label> labels) const {
    return {.labels = std::move(labels),
            .embedding = take_columns(state_.embedding.vectors, {0, state_.k}),
            .spectrum = state_.embedding.spectrum};
  }

  SpectralResult with_periphery(const Buffer<Label>& core_labels) {
    const LocalGraph& graph = whole_.graph();
    SpectralResult result = result_of(core_->from_whole.backward(core_labels, -1));
    result.embedding = core_->from_whole.backward(result.embedding);
    Buffer<Label>& group_of = core_->rare.group_of;
    for (Index v = 0; v < graph.rows(); ++v) {
      if (group_of[v] >= state_.n_rare) group_of[v] = -1;
      if (group_of[v] >= 0) result.labels[v] = state_.k + group_of[v];
    }
    result.strays = comm_.sum(Index{std::ranges::count(result.labels, -1)});
    spread_labels(graph, result.labels, state_.k + state_.n_rare);
    add_rare_vectors(graph, group_of, state_.n_rare, options_.laplacian, result);
    return result;
  }

  /// Gives copies of a point one label, unless that empties a cluster, and numbers the clusters.
  SpectralResult finish(SpectralResult result) const {
    const LocalGraph& graph = whole_.graph();
    const auto k = static_cast<Label>(result.embedding.cols);
    if (n_different_ < graph.total_rows()) {
      Buffer<Label> shared = fetch(comm_, graph.halo.layout(), result.labels.data(), first_copies_);
      if (std::ranges::min(count_by_label(comm_, shared, k)) > 0) result.labels = std::move(shared);
    }
    number_by_first_vertex(graph, result.labels, k);
    result.sizes = count_by_label(comm_, result.labels, k);
    result.graph = facts_;
    return result;
  }

  Hierarchy& whole_;
  const Comm& comm_;
  const Buffer<Index>& first_copies_;
  const SpectralOptions& options_;
  State& state_;
  Index n_different_;
  /// k, or the most that it may be.
  Label most_;
  GraphFacts facts_;
  std::optional<Core> core_;
  /// Of the graph that is being clustered.
  Components components_;
  embedding::Request request_{};
  JobPointer<embedding::Embedding> embed_;
  JobPointer<Buffer<Label>> assign_;
};

}  // namespace

JobPointer<SpectralResult> cluster(Hierarchy& hierarchy, const Buffer<Index>& first_copies,
                                   const SpectralOptions& options, State& state) {
  return std::make_unique<Cluster>(hierarchy, first_copies, options, state);
}

}  // namespace rowflock::spectral_clustering
