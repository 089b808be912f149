#include "partitioning/job.hpp"

#include "comm/sums.hpp"
#include "graph/cut_measures.hpp"
#include "graph/vertex_weights.hpp"
#include "partitioning/picture.hpp"

namespace rowflock::partitioning {
namespace {

/// Heavy vertices are counted as far as those of which a part holds so many.
constexpr Index most_counted = 8;

/// Throws InputError if there are more heavy vertices than the parts have places for.
void check_heavy_vertices(const Comm& comm, const Buffer<double>& weights, Label k, double limit) {
  std::array<Index, most_counted + 1> by_fit{};
  for (const double weight : weights) {
    if (const double fit = limit / weight; fit < most_counted + 1)
      ++by_fit[static_cast<std::size_t>(fit)];
  }
  comm.allreduce(by_fit);
  if (by_fit[0] > 0)
    refuse("a vertex weighs {:.9g}, and a part at most {:.9g}; raise `balance`, or lower `n_parts`",
           comm.max(std::ranges::fold_left(weights, 0.0, std::ranges::max)), limit);
  for (Index fit = 1, count = 0; fit <= most_counted; ++fit) {
    count += by_fit[fit];
    if (count > fit * k)
      refuse(
          "{} vertices are so heavy that a part of at most {:.9g} holds only {} of them, and there "
          "are {} parts; raise `balance`",
          count, limit, fit, k);
  }
}

class Partitioner final : public Job<PartitionResult> {
 public:
  Partitioner(Hierarchy& hierarchy, Buffer<double> vertex_weights, const PartitionOptions& options,
              cut::State& state)
      : hierarchy_(hierarchy), comm_(hierarchy.graph().comm()), options_(options), state_(state) {
    const Label k = options.n_parts;
    const Index n = hierarchy.graph().total_rows();
    if (k < 1) refuse("`n_parts` must be at least 1, not {}", k);
    if (k > n) refuse("k = {} exceeds the {} vertices; lower `n_parts`", k, n);
    weights_ = checked_vertex_weights(hierarchy.graph(), std::move(vertex_weights));
    limit_ = weight_limit(comm_, weights_, k, options.balance);
    check_heavy_vertices(comm_, weights_, k, limit_);
  }

  std::optional<PartitionResult> step() override {
    if (!cut_) {
      cut_ = cut::balanced_cut(hierarchy_, weights_, {options_.n_parts, limit_}, state_,
                               Random(options_.seed));
      return {};
    }
    return cut_->step().transform(
        [&](Buffer<Label> labels) { return measured(std::move(labels)); });
  }

  Status status() const override { return cut_ ? cut_->status() : Status{Task::ordering}; }

  void update_state() override {
    if (cut_) cut_->update_state();
  }

 private:
  PartitionResult measured(Buffer<Label> labels) {
    PartitionResult result;
    result.weight_limit = limit_;
    result.part_weights = sum_by_label(comm_, weights_, labels, options_.n_parts);
    if (const double heaviest = std::ranges::max(result.part_weights); heaviest > limit_)
      refuse(
          "no partition was found with each part at most {:.9g} in vertex weight; the best found "
          "has "
          "{:.9g}, so raise `balance`",
          limit_, heaviest);
    result.sizes = count_by_label(comm_, labels, options_.n_parts);
    const LocalGraph& graph = hierarchy_.graph();
    const Buffer<Label> ordered = hierarchy_.to_ordered(labels);
    result.cut_weight = cut_weight(graph, ordered);
    result.communication_volume = communication_volume(graph, ordered, options_.n_parts);
    result.edges = graph.total_entries() / 2;
    draw_sample(hierarchy_, ordered, result);
    result.labels = std::move(labels);
    return result;
  }

  Hierarchy& hierarchy_;
  const Comm& comm_;
  const PartitionOptions& options_;
  cut::State& state_;
  /// In the given order.
  Buffer<double> weights_;
  double limit_;
  JobPointer<Buffer<Label>> cut_;
};

}  // namespace

JobPointer<PartitionResult> split_in_parts(Hierarchy& hierarchy, Buffer<double> vertex_weights,
                                           const PartitionOptions& options, cut::State& state) {
  return std::make_unique<Partitioner>(hierarchy, std::move(vertex_weights), options, state);
}

}  // namespace rowflock::partitioning
