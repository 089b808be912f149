#include "neighbors/regions.hpp"

#include "comm/exchange.hpp"
#include "core/counting_sort.hpp"
#include "core/rows.hpp"

namespace rowflock::neighbors {
namespace {

template <class T>
Matrix<T> send_rows(const Exchange& exchange, const T* values, Index cols,
                    std::span<const Local> listed) {
  Matrix<T> arrivals(exchange.n_received(), cols);
  exchange.send_listed(values, listed, arrivals.values.data(), cols);
  return arrivals;
}

/// `listed` is in order of destination.
PointBatch ship(const Exchange& exchange, NamedPoints from, const Matrix<Label>& tags,
                std::span<const Local> listed) {
  const auto send_points = [&](const auto* values) -> Points {
    return send_rows(exchange, values, from.points.dim, listed);
  };
  return {std::visit(send_points, from.points.data),
          send_rows(exchange, from.rows.data(), 1, listed).values,
          send_rows(exchange, tags.values.data(), tags.cols, listed)};
}

void ask_other_ranks(const Comm& comm, const PointBatch& residents, std::span<const Local> askers,
                     Region& region, Matrix<Neighbor>& nearest) {
  std::vector<std::vector<Local>> by_rank(comm.size());
  std::vector<int> ranks;
  for (const Local i : askers) {
    ranks.clear();
    region.other_ranks(i, nearest.row(i).back().square, ranks);
    for (const int rank : ranks) by_rank[rank].push_back(i);
  }
  std::vector<Local> listed;
  std::vector<Index> counts;
  for (const std::vector<Local>& list : by_rank) {
    listed.insert(listed.end(), list.begin(), list.end());
    counts.push_back(std::ssize(list));
  }
  std::vector<Neighbor> to_beat(listed.size());
  for (std::size_t i = 0; i < listed.size(); ++i) to_beat[i] = nearest.row(listed[i]).back();

  // An answer starts as copies of the neighbour to beat, which the asker then ignores.
  const Exchange exchange(comm, counts);
  const Buffer<Neighbor> limits = exchange.deliver(to_beat.data());
  Matrix<Neighbor> answers(exchange.n_received(), nearest.cols);
  for (Index i = 0; i < answers.rows; ++i) std::ranges::fill(answers.row(i), limits[i]);
  region.search(ship(exchange, residents.named(), residents.tags, listed), answers);

  Matrix<Neighbor> replies(exchange.n_sent(), nearest.cols);
  exchange.reply(answers.values.data(), replies.values.data(), nearest.cols);
  for (Index i = 0; i < replies.rows; ++i) {
    for (const Neighbor& neighbor : replies.row(i)) {
      if (neighbor < to_beat[i]) offer_once(nearest.row(listed[i]), neighbor);
    }
  }
}

/// Sorts the points by cell, and returns the way to their cells' ranks.
Exchange route_to_cells(const Comm& comm, const Placement& placement, Buffer<Local>& by_cell) {
  const Buffer<Index> starts = counting_sort(
      std::ssize(by_cell), placement.layout.total(), [&](Index i) { return placement.cells[i]; },
      [&](Index i, Index position) { by_cell[position] = static_cast<Local>(i); });
  std::vector<Index> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank)
    counts[rank] = starts[placement.layout.of(rank).end] - starts[placement.layout.of(rank).begin];
  return {comm, counts};
}

class RegionSearch final : public Job<Accuracy> {
 public:
  RegionSearch(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
               const Placement& placement, Index batch, SearchState& state,
               const MakeRegion& make_region)
      : comm_(comm),
        state_(state),
        // Each list may be sent to several ranks.
        batch_(std::min(batch, ceil_div(step_values, points.points.dim + 4 * state.nearest.cols))),
        by_cell_(points.points.rows),
        exchange_(route_to_cells(comm, placement, by_cell_)),
        residents_(ship(exchange_, points, tags, by_cell_)) {
    const Index count = state.nearest.cols;
    if (comm.any(!state.passes.empty())) {
      found_ = send_rows(exchange_, state.nearest.values.data(), count, by_cell_);
      passes_ = send_rows(exchange_, state.passes.data(), 1, by_cell_).values;
    } else {
      found_ = Matrix<Neighbor>(exchange_.n_received(), count, Neighbor{});
      passes_.assign(found_.rows, 0);
    }
    comm.agree([&] { region_ = make_region(residents_, found_); });
    begin_pass();
  }

  std::optional<Accuracy> step() override {
    const Range part = even_share(std::ssize(pending_), done_, batches_);
    const auto listed = std::span(pending_).subspan(part.begin, part.size());
    const bool is_last_pass = pass_ + 1 == region_->passes();
    comm_.agree([&] { region_->search_residents(pass_, listed); });
    if (is_last_pass) ask_other_ranks(comm_, residents_, listed, *region_, found_);
    for (const Local i : listed) ++passes_[i];
    if (++done_ < batches_) return {};
    if (!is_last_pass) {
      begin_pass();
      return {};
    }
    region_->finish();
    region_.reset();
    residents_ = {};
    update_state();
    return Accuracy{};
  }

  Status status() const override {
    return {.fraction = (pass_ + ratio(done_, batches_)) / region_->passes()};
  }

  void update_state() override {
    Matrix<Neighbor>& nearest = state_.nearest;
    nearest.rows = std::ssize(by_cell_);
    nearest.values.resize(nearest.rows * nearest.cols);
    state_.passes.resize(nearest.rows);
    exchange_.reply_listed(found_.values.data(), nearest.values.data(), by_cell_, nearest.cols);
    exchange_.reply_listed(passes_.data(), state_.passes.data(), by_cell_);
  }

 private:
  /// Turns to the first pass that some resident has yet to make.
  void begin_pass() {
    pass_ = comm_.min(std::ranges::fold_left(passes_, region_->passes() - 1, std::ranges::min));
    pending_ = iota(found_.rows);
    std::erase_if(pending_, [&](Local i) { return passes_[i] > pass_; });
    batches_ = std::max<Index>(1, ceil_div(comm_.max(std::ssize(pending_)), batch_));
    done_ = 0;
  }

  const Comm& comm_;
  SearchState& state_;
  Index batch_;
  Buffer<Local> by_cell_;
  Exchange exchange_;
  PointBatch residents_;
  /// The residents' lists, and the passes that they have made.
  Matrix<Neighbor> found_;
  Buffer<Label> passes_;
  std::unique_ptr<Region> region_;
  /// The present pass: its residents, their batches, and those that are done.
  Label pass_ = 0;
  Buffer<Local> pending_;
  Index batches_ = 1;
  Index done_ = 0;
};

}  // namespace

JobPointer<Accuracy> search_regions(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
                                    const Placement& placement, Index batch, SearchState& state,
                                    const MakeRegion& make_region) {
  return std::make_unique<RegionSearch>(comm, points, tags, placement, batch, state, make_region);
}

}  // namespace rowflock::neighbors
