#include "cut/job.hpp"

#include "comm/sums.hpp"
#include "cut/multilevel.hpp"
#include "cut/repack.hpp"
#include "cut/repair.hpp"
#include "graph/assemble.hpp"

namespace rowflock::cut {
namespace {

/// Rounds go on while each brings the cut below this part of what it was.
constexpr double round_gain = 0.995;
constexpr int most_rounds = 8;

class BalancedCut final : public Job<Buffer<Label>> {
 public:
  BalancedCut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights, Goal goal, State& state,
              Random random)
      : hierarchy_(hierarchy),
        levels_(hierarchy, vertex_weights, goal),
        state_(state),
        random_(random) {
    const LocalGraph& graph = hierarchy.graph();
    if (!graph.comm().any(!state.labels.empty())) return;
    best_ = graph.halo.extended(hierarchy.to_ordered(state.labels));
    quality_ = levels_.parts(0, best_).quality();
  }

  std::optional<Buffer<Label>> step() override {
    const Random random = random_.stream(state_.rounds);
    const bool is_first = state_.rounds++ == 0;
    Parts parts = levels_.parts(
        0, is_first ? through_levels(levels_, quality_ ? &best_ : nullptr, random) : best_);
    if (!is_first) refine_again(parts, random);
    repack(parts, random);
    fill_empty_parts(parts);

    const Quality found = parts.quality();
    const Quality before = quality_.value_or(found);
    const bool has_gained = is_first || found.overload < before.overload ||
                            (found < before && found.cut < round_gain * before.cut);
    if (!(before < found)) std::tie(best_, quality_) = std::pair(std::move(parts.labels), found);
    if (has_gained && state_.rounds <= most_rounds && (found.cut > 0 || found.overload > 0))
      return {};
    update_state();
    return std::move(state_.labels);
  }

  Status status() const override {
    return {Task::refining_cut, -1,
            quality_.transform([](Quality quality) { return quality.cut; })};
  }

  void update_state() override {
    if (quality_)
      state_.labels = hierarchy_.to_given(
          Buffer<Label>(best_.begin(), best_.begin() + hierarchy_.graph().rows()));
  }

 private:
  Hierarchy& hierarchy_;
  Levels levels_;
  State& state_;
  Random random_;
  /// Of own vertices and ghosts, in the hierarchy's order. There are none while the quality is
  /// unset.
  Buffer<Label> best_;
  std::optional<Quality> quality_;
};

}  // namespace

JobPointer<Buffer<Label>> balanced_cut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights,
                                       Goal goal, State& state, Random random) {
  return std::make_unique<BalancedCut>(hierarchy, vertex_weights, goal, state, random);
}

}  // namespace rowflock::cut
