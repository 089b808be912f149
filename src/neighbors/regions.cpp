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
  exchange.send(take_rows(values, cols, listed).values.data(), arrivals.values.data(), cols);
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
  std::vector<Neighbor> limits(exchange.n_received());
  exchange.send(to_beat.data(), limits.data());
  Matrix<Neighbor> answers(exchange.n_received(), nearest.cols);
  for (Index i = 0; i < answers.rows; ++i) std::ranges::fill(answers.row(i), limits[i]);
  region.search(ship(exchange, residents.named(), residents.tags, listed), answers);

  Matrix<Neighbor> replies(exchange.n_sent(), nearest.cols);
  exchange.reply(answers.values.data(), replies.values.data(), nearest.cols);
  for (Index i = 0; i < replies.rows; ++i) {
    for (const Neighbor& neighbor : replies.row(i)) {
      if (neighbor < to_beat[i]) offer(nearest.row(listed[i]), neighbor);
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

bool is_empty(std::span<const Neighbor> list) {
  return list[0].row == Neighbor().row;
}

class RegionSearch final : public Job<Accuracy> {
 public:
  RegionSearch(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
               const Placement& placement, Index batch, Matrix<Neighbor>& nearest,
               const MakeRegion& make_region)
      : comm_(comm),
        nearest_(nearest),
        by_cell_(points.points.rows),
        exchange_(route_to_cells(comm, placement, by_cell_)),
        residents_(ship(exchange_, points, tags, by_cell_)),
        found_(comm.any(nearest.rows > 0)
                   ? send_rows(exchange_, nearest.values.data(), nearest.cols, by_cell_)
                   : Matrix<Neighbor>(exchange_.n_received(), nearest.cols, Neighbor{})),
        pending_(iota(found_.rows)) {
    std::erase_if(pending_, [&](Local i) { return !is_empty(found_.row(i)); });
    // Each list may be sent to several ranks.
    batch = std::min(batch, ceil_div(step_values, points.points.dim + 4 * nearest.cols));
    batches_ = std::max<Index>(1, ceil_div(comm.max(std::ssize(pending_)), batch));
    comm.agree([&] { region_ = make_region(residents_, found_); });
  }

  std::optional<Accuracy> step() override {
    const Range part = even_share(std::ssize(pending_), done_, batches_);
    const auto listed = std::span(pending_).subspan(part.begin, part.size());
    comm_.agree([&] { region_->search_residents(listed); });
    ask_other_ranks(comm_, residents_, listed, *region_, found_);
    if (++done_ < batches_) return {};
    region_.reset();
    residents_ = {};
    send_home(found_.values);
    return Accuracy{};
  }

  Status status() const override { return {.fraction = ratio(done_, batches_)}; }

  void update_state() override { send_home(nearest_.values); }

 private:
  /// Makes `nearest_` of the residents' lists, in the memory of `spare`.
  void send_home(Buffer<Neighbor>& spare) {
    Matrix<Neighbor> replies(std::ssize(by_cell_), nearest_.cols);
    exchange_.reply(found_.values.data(), replies.values.data(), replies.cols);
    nearest_.values.swap(spare);
    nearest_.values.resize(replies.values.size());
    nearest_.rows = replies.rows;
    for (Index i = 0; i < replies.rows; ++i)
      std::ranges::copy(replies.row(i), &nearest_(by_cell_[i], 0));
  }

  const Comm& comm_;
  Matrix<Neighbor>& nearest_;
  Buffer<Local> by_cell_;
  Exchange exchange_;
  PointBatch residents_;
  /// The residents' lists, and the residents for which they were empty at first.
  Matrix<Neighbor> found_;
  Buffer<Local> pending_;
  std::unique_ptr<Region> region_;
  Index batches_;
  Index done_ = 0;
};

}  // namespace

JobPointer<Accuracy> search_regions(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
                                    const Placement& placement, Index batch,
                                    Matrix<Neighbor>& nearest, const MakeRegion& make_region) {
  return std::make_unique<RegionSearch>(comm, points, tags, placement, batch, nearest, make_region);
}

}  // namespace rowflock::neighbors
