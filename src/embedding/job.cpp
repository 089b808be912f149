#include "embedding/job.hpp"

#include <cmath>
#include <limits>

#include "embedding/heavy_edges.hpp"
#include "embedding/solve.hpp"

namespace rowflock::embedding {
namespace {

/// Solves again for as long as the cap on the weights must change.
class Embed final : public Job<Embedding> {
 public:
  Embed(Hierarchy& hierarchy, Request request, State& state)
      : hierarchy_(hierarchy), request_(std::move(request)), state_(state) {
    if (!(request_.eigen.tol > 0 && request_.eigen.tol < 1))
      refuse("`eigen.tol` must lie between 0 and 1, not {}", request_.eigen.tol);
  }

  std::optional<Embedding> step() override {
    // A copy that was made for a checkpoint has served its turn.
    if (solve_) state_.iterate = {};
    std::optional<Embedding> found = step_part(solve_, [&] { return begin_solve(); });
    if (!found) return {};
    capped_.reset();
    if (!needs_cap()) return found;
    WeightCap cap = weight_cap();
    const Index first = request_.n_pieces;
    if (cap.revise(hierarchy_.to_ordered(take_columns(found->vectors, {first, first + 1}).values),
                   found->spectrum.eigenvalues[first])) {
      state_.stage = Stage::preconditioned;
      return {};
    }
    if (cap.applies())
      found->vectors =
          hierarchy_.to_given(cap.equalized(hierarchy_.to_ordered(std::move(found->vectors))));
    return found;
  }

  Status status() const override { return solve_ ? solve_->status() : Status{Task::ordering}; }

  void update_state() override {
    if (solve_) solve_->update_state();
  }

 private:
  /// The normalized Laplacians have a norm of at most 2, whatever the weights.
  bool needs_cap() const {
    return request_.laplacian == Laplacian::unnormalized && request_.count > request_.n_pieces;
  }

  WeightCap weight_cap() {
    return {hierarchy_.graph(), request_.eigen.tol, state_.weight_cap, state_.least_weight_cap};
  }

  JobPointer<Embedding> begin_solve() {
    if (needs_cap()) {
      if (const WeightCap cap = weight_cap(); cap.applies())
        capped_.emplace(cap.capped(hierarchy_.given_graph()));
    }
    return solve(capped_ ? *capped_ : hierarchy_, request_, state_);
  }

  Hierarchy& hierarchy_;
  Request request_;
  State& state_;
  std::optional<Hierarchy> capped_;
  JobPointer<Embedding> solve_;
};

}  // namespace

JobPointer<Embedding> embed(Hierarchy& hierarchy, Request request, State& state) {
  return std::make_unique<Embed>(hierarchy, std::move(request), state);
}

}  // namespace rowflock::embedding
