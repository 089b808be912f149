#include "bisection/job.hpp"

#include <cmath>

#include "bisection/disconnected.hpp"
#include "bisection/split.hpp"
#include "comm/repartition.hpp"
#include "comm/sums.hpp"
#include "embedding/results.hpp"
#include "graph/cut_measures.hpp"
#include "graph/vertex_weights.hpp"

namespace rowflock::bisection {
namespace {

/// One further eigenvector guards the Fiedler vector, and serves the picture.
constexpr Index spares = 1;
/// A vector whose residual is above this part of λ₃ may be a mixture of several.
constexpr double resolved = 0.1;
/// Sides are as good as separate if less than this part of their edges is cut.
constexpr double separate = 1e-9;
/// One side must never be allowed all the weight.
constexpr double nearly_all = 1 - 1e-12;

class Bisect final : public Job<BisectResult> {
 public:
  Bisect(Hierarchy& hierarchy, Buffer<double> vertex_weights, const BisectOptions& options,
         State& state)
      : hierarchy_(hierarchy),
        graph_(hierarchy.graph()),
        comm_(graph_.comm()),
        options_(options),
        state_(state),
        halves_(options.balance || options.split == Split::median) {
    if (graph_.total_rows() < 2)
      refuse("a graph needs at least 2 vertices to be split, and this has {}", graph_.total_rows());
    if (!halves_) return;
    weights_ = checked_vertex_weights(graph_, std::move(vertex_weights));
    side_limit_ = std::min(weight_limit(comm_, weights_, 2, options.balance.value_or(0)),
                           nearly_all * sum_all(comm_, weights_));
  }

  std::optional<BisectResult> step() override {
    switch (status().task) {
      case Task::finding_components:
        find_what_to_solve();
        return {};
      case Task::splitting:
        split();
        if (options_.balance) return {};
        return finish();
      case Task::refining_cut: {
        auto sides = step_part(cut_, [&] {
          return cut::balanced_cut(hierarchy_, weights_, {2, side_limit_}, state_.cut,
                                   Random(options_.seed));
        });
        if (!sides) return {};
        take_balanced(*std::move(sides));
        return finish();
      }
      default:
        if (auto found = step_part(embed_, [&] {
              return embed(*solved_, request(Buffer<Label>(solved_->graph().rows(), 0), 1),
                           state_.eigensolver);
            })) {
          state_.embedding = *std::move(found);
          state_.eigensolver = {};
        }
        return {};
    }
  }

  Status status() const override {
    if (result_.graph.components == 0) return {Task::finding_components};
    if (solved_ != nullptr && state_.embedding.vectors.cols == 0)
      return embed_ ? embed_->status() : Status{Task::ordering};
    return {result_.cut_before ? Task::refining_cut : Task::splitting};
  }

  void update_state() override {
    if (embed_) embed_->update_state();
    if (cut_) cut_->update_state();
  }

 private:
  embedding::Request request(Buffer<Label> pieces, Label n_pieces) const {
    return {std::move(pieces), n_pieces,     2, spares, options_.laplacian, 0,
            options_.eigen,    options_.seed};
  }

  /// A disconnected graph is split between its components, unless that cannot give halves.
  void find_what_to_solve() {
    const Components components = find_components_above_rounding(
        graph_, listed_components, embedding::weight_rounding(options_.laplacian));
    result_.graph = embedding::facts_of(graph_, components);
    if (components.count == 1) {
      solved_ = &hierarchy_;
      return;
    }
    const Buffer<Label> sides = pack_components(graph_, components, 2);
    embedding::State unused;
    const embedding::Embedding null_space =
        run_to_end(embed(hierarchy_, request(sides, 2), unused));
    result_.spectrum = null_space.spectrum;
    vectors_ = result_.coordinates = contrast(graph_, null_space.vectors, options_.laplacian);
    if (!halves_ || std::ranges::max(sum_by_label(comm_, weights_, sides, 2)) <= side_limit_)
      return;
    component_.emplace(graph_, components, sides, weights_);
    if (component_->hierarchy().graph().total_rows() > 1) solved_ = &component_->hierarchy();
  }

  /// Takes the result's vectors and spectrum from the embedding.
  void take_embedding() {
    auto& [vectors, spectrum] = state_.embedding;
    move_rows(comm_, vectors, solved_->given_layout());
    vectors_ = take_columns(vectors, {1, vectors.cols});
    if (component_) {
      vectors_ = component_->extend(vectors_);
      result_.spectrum.eigensolver = spectrum.eigensolver;
      result_.spectrum.levels = spectrum.levels;
      embedding::carry_work(spectrum, result_.spectrum);
    } else {
      result_.coordinates = take_columns(vectors_, {0, std::min<Index>(2, vectors_.cols)});
      result_.spectrum = spectrum;
    }
  }

  void split() {
    if (solved_ != nullptr) {
      take_embedding();
    } else if (component_) {
      vectors_ = component_->extend({component_->hierarchy().graph().rows(), 1, 0.0});
    }
    result_.fiedler = take_columns(result_.coordinates, {0, 1}).values;
    Matrix<double> heights = take_columns(vectors_, {0, 1});
    if (solved_ == nullptr && !component_) {
      result_.labels = split_by_sign(comm_, heights.values, 0);
    } else if (halves_ || options_.split == Split::sweep) {
      result_.labels = split_in_order(hierarchy_, heights.values,
                                      halves_ ? Split::median : Split::sweep, weights_);
    } else {
      if (options_.laplacian == Laplacian::symmetric)
        heights = embedding::without_degrees(
            std::move(heights), hierarchy_.to_given(graph_.degrees()), options_.laplacian);
      result_.labels = split_by_sign(comm_, heights.values, options_.eigen.tol);
    }
    if (!options_.balance) return;
    result_.cut_before = cut_weight(graph_, hierarchy_.to_ordered(result_.labels));
    if (state_.cut.rounds == 0) state_.cut.labels = result_.labels;
  }

  void take_balanced(Buffer<Label> sides) {
    // Label 0 stays with the side on which the Fiedler vector is higher.
    const std::vector<double> heights = sum_by_label(comm_, result_.fiedler, sides, 2);
    for (Label& side : sides) side = heights[0] < heights[1] ? 1 - side : side;
    result_.side_weights = sum_by_label(comm_, weights_, sides, 2);
    result_.labels = std::move(sides);
    if (const double heavier = std::ranges::max(result_.side_weights); heavier > side_limit_)
      refuse(
          "no split was found with each side at most {:.9g} in vertex weight; the best found has "
          "{:.9g}, so raise `balance`",
          side_limit_, heavier);
  }

  BisectResult finish() {
    const Buffer<Label> labels = hierarchy_.to_ordered(result_.labels);
    result_.sizes = count_by_label(comm_, labels, 2);
    result_.cut_weight = cut_weight(graph_, labels);
    result_.cut_size = 2 * result_.cut_weight;
    if (!halves_) check_resolved(labels);
    if (options_.laplacian == Laplacian::unnormalized) {
      const double lambda =
          std::max(0.0, result_.spectrum.eigenvalues[1] - result_.spectrum.residuals[1]);
      result_.lower_bound = lambda * static_cast<double>(result_.sizes[0]) *
                            static_cast<double>(result_.sizes[1]) /
                            static_cast<double>(graph_.total_rows());
    }
    return std::move(result_);
  }

  /// A mixture of eigenvectors will do only if all of them mark groups that are as good as
  /// separate.
  void check_resolved(const Buffer<Label>& ordered_labels) const {
    const Spectrum& s = result_.spectrum;
    const bool is_mixture =
        !s.next_eigenvalues.empty() && s.residuals[1] > resolved * s.next_eigenvalues[0];
    if (std::ranges::min(result_.sizes) == 0 ||
        (is_mixture &&
         result_.cut_weight >=
             separate * std::ranges::min(sum_by_label(comm_, graph_.degrees(), ordered_labels, 2))))
      throw ConvergenceError(
          "λ₂ is lost in rounding; the weights span too many orders of magnitude");
  }

  Hierarchy& hierarchy_;
  LocalGraph& graph_;
  const Comm& comm_;
  const BisectOptions& options_;
  State& state_;
  /// Whether the sides are to weigh the same. If so: the vertex weights, and the most for a side.
  bool halves_;
  Buffer<double> weights_;
  double side_limit_ = 0;
  std::optional<CutComponent> component_;
  /// The graph whose eigenvectors are needed: the whole, the component, or none.
  Hierarchy* solved_ = nullptr;
  /// The vectors along which the graph is split, the best first.
  Matrix<double> vectors_;
  JobPointer<embedding::Embedding> embed_;
  JobPointer<Buffer<Label>> cut_;
  BisectResult result_;
};

}  // namespace

JobPointer<BisectResult> split_in_two(Hierarchy& hierarchy, Buffer<double> vertex_weights,
                                      const BisectOptions& options, State& state) {
  return std::make_unique<Bisect>(hierarchy, std::move(vertex_weights), options, state);
}

}  // namespace rowflock::bisection
