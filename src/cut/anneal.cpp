#include "cut/anneal.hpp"

#include "core/counting_sort.hpp"

namespace rowflock::cut {
namespace {

/// The boundary is listed afresh after so many sweeps, without the vertices that have left it.
constexpr Index sweeps_per_list = 32;
/// A run has as many sweeps as its work allows, within these limits.
constexpr Index fewest_sweeps = 50;
constexpr Index most_sweeps = 350;
/// The temperature falls evenly to this part of what it was.
constexpr double last_heat = 0.25;
/// Full parts would block all moves, so at first they may take this many vertices too many. That
/// allowance has run out after this part of the sweeps.
constexpr double first_allowance = 1.2;
constexpr double allowance_span = 0.6;
/// Ranks seldom fill a part at once, so each may use this many times its share of the room. With
/// exact shares, more ranks would mean worse cuts.
constexpr double overbooking = 4;
/// Sweeps that only go downhill, at the end.
constexpr Index cold_sweeps = 4;
/// A gain below this, in a vertex's unit, may be rounding error.
constexpr float least_gain = 1e-6F;
constexpr Index n_kicks = 4096;

/// Exponential variates in random order. A move goes uphill by at most one of them times the
/// temperature, which is Metropolis's rule.
const std::vector<float>& kicks() {
  static const std::vector<float> table = [] {
    std::vector<float> values;
    for (const Local i : Random(0).permutation(n_kicks))
      values.push_back(static_cast<float>(-std::log((i + 0.5) / n_kicks)));
    return values;
  }();
  return table;
}

class Annealer {
 public:
  Annealer(Parts& parts, Random random)
      : parts_(parts),
        graph_(parts.graph),
        labels_(parts.labels),
        random_(random),
        loads_(parts.loads()),
        changes_(parts.count()),
        rooms_(parts.count()),
        stakes_(parts.count()),
        listed_(parts.boundary()),
        slots_(graph_.rows(), -1),
        ghost_labels_(labels_.begin() + graph_.rows(), labels_.end()) {
    grain_ = std::reduce(loads_.begin(), loads_.end()) / static_cast<double>(graph_.total_rows());
    Buffer<Link> links;
    for (Local v = 0; v < graph_.rows(); ++v) {
      graph_.for_each_ghost_edge(
          v, [&](Local ghost, double weight) { links.push_back({v, ghost, weight}); });
    }
    ghost_links_.resize(links.size());
    ghost_starts_ = counting_sort(
        std::ssize(links), std::ssize(ghost_labels_),
        [&](Index i) { return links[i].ghost - graph_.rows(); },
        [&](Index i, Index position) { ghost_links_[position] = links[i]; });
  }

  std::span<const Local> boundary() const { return listed_; }

  void sweep(Index number, double temperature, double allowance) {
    if (number % sweeps_per_list == 0) list_boundary();
    share_room(allowance);
    const Random own = random_.stream(number).stream(graph_.comm().rank());
    const auto heat = static_cast<float>(temperature);
    const float* const table = kicks().data();
    const Index count = std::ssize(listed_);
    // Most vertices fail a test of their barrier alone, which needs no branch.
    constexpr Index run = 64;
    const Index runs = ceil_div(count, run);
    const Index first = runs > 0 ? own.below(-1, runs) : 0;
    for (Index r = 0; r < runs; ++r) {
      const Index begin = (r + first) % runs * run;
      const Index size = std::min(run, count - begin);
      const float* const kick = table + own.below(r, n_kicks - run);
      std::array<std::uint8_t, run> passed;
      Index n_passed = 0;
      for (Index i = 0; i < size; ++i) {
        passed[n_passed] = static_cast<std::uint8_t>(i);
        n_passed += barriers_[begin + i] <= heat * kick[i] ? 1 : 0;
      }
      for (const Index i : std::span(passed).first(n_passed))
        try_move(begin + i, temperature > 0 ? heat * kick[i] : -least_gain,
                 own.bits(runs + begin + i));
    }
    exchange_moves();
  }

 private:
  struct Link {
    Local vertex;
    Local ghost;
    double weight;
  };

  void list_boundary() {
    Buffer<Local> before = std::exchange(listed_, {});
    barriers_.clear();
    scales_.clear();
    for (const Local v : before) slots_[v] = -1;
    std::erase_if(before, [&](Local v) { return !parts_.is_on_boundary(v); });
    for (const Local i : radix_order(before)) enlist(before[i]);
    std::ranges::fill(stakes_, 0);
    for (const Local v : listed_) ++stakes_[labels_[v]];
    std::vector<double> all = stakes_;
    graph_.comm().allreduce(all);
    for (Label part = 0; part < parts_.count(); ++part) stakes_[part] /= std::max(all[part], 1.0);
  }

  void enlist(Local v) {
    double degree = 0;
    double inside = 0;
    graph_.for_each_edge(v, [&](Local u, double weight) {
      degree += weight;
      inside += weight * static_cast<int>(labels_[u] == labels_[v]);
    });
    // With this unit, one temperature suits any weights and degrees.
    const double scale = std::sqrt(static_cast<double>(graph_.count_edges(v))) / degree;
    slots_[v] = static_cast<Local>(listed_.size());
    listed_.push_back(v);
    scales_.push_back(scale);
    barriers_.push_back(static_cast<float>((2 * inside - degree) * scale));
  }

  void share_room(double allowance) {
    for (Label part = 0; part < parts_.count(); ++part) {
      const double room = parts_.limits[part] + allowance * grain_ - loads_[part];
      rooms_[part] =
          std::min(room, std::max(overbooking * stakes_[part] * room, overbooking * grain_));
      changes_[part] = 0;
    }
  }

  /// To the part of a random neighbour, if that loses no more than `kick`.
  void try_move(Index slot, float kick, std::uint64_t bits) {
    if (barriers_[slot] > kick) return;
    const Local v = listed_[slot];
    const Label from = labels_[v];
    const Index degree = graph_.count_edges(v);
    const Local* const targets = graph_.targets.data() + graph_.offsets[v];
    Label to = from;
    auto at = static_cast<Index>((bits >> 32U) * static_cast<std::uint64_t>(degree) >> 32U);
    for (Index i = 0; i < degree && to == from; ++i) {
      to = labels_[targets[at]];
      at = at + 1 < degree ? at + 1 : 0;
    }
    const double mass = parts_.weights[v];
    if (to == from || changes_[to] + mass > rooms_[to] ||
        loads_[from] + changes_[from] - mass < parts_.least_share * parts_.limits[from])
      return;
    double elsewhere = 0;
    graph_.for_each_edge(v, [&](Local u, double weight) {
      elsewhere +=
          weight * (static_cast<int>(labels_[u] != from) & static_cast<int>(labels_[u] != to));
    });
    const auto third = static_cast<float>(elsewhere * scales_[slot]);
    const float loss = barriers_[slot] + third;
    if (loss > kick) return;
    labels_[v] = to;
    barriers_[slot] = -loss - third;
    changes_[from] -= mass;
    changes_[to] += mass;
    graph_.for_each_edge(v, [&](Local u, double weight) {
      if (u < graph_.rows()) notice(u, weight, from, to);
    });
  }

  /// A neighbour of `v` has moved.
  void notice(Local v, double weight, Label from, Label to) {
    const Local slot = slots_[v];
    if (slot < 0) return enlist(v);
    const int change = static_cast<int>(labels_[v] == to) - static_cast<int>(labels_[v] == from);
    barriers_[slot] += static_cast<float>(2 * change * weight * scales_[slot]);
  }

  void exchange_moves() {
    graph_.comm().allreduce(changes_);
    for (Label part = 0; part < parts_.count(); ++part) loads_[part] += changes_[part];
    graph_.halo.update(labels_.data());
    Label* const ghosts = labels_.data() + graph_.rows();
    // They are taken in one at a time, so that a vertex that is newly listed counts each once.
    std::swap_ranges(ghost_labels_.begin(), ghost_labels_.end(), ghosts);
    for (Index g = 0; g < std::ssize(ghost_labels_); ++g) {
      if (ghosts[g] == ghost_labels_[g]) continue;
      const Label from = std::exchange(ghosts[g], ghost_labels_[g]);
      for (Index i = ghost_starts_[g]; i < ghost_starts_[g + 1]; ++i)
        notice(ghost_links_[i].vertex, ghost_links_[i].weight, from, ghosts[g]);
    }
  }

  Parts& parts_;
  const LocalGraph& graph_;
  Buffer<Label>& labels_;
  Random random_;
  /// The mean weight of a vertex.
  double grain_;
  /// Of each part: its weight before this sweep, what this rank has added, and what it may add.
  std::vector<double> loads_;
  std::vector<double> changes_;
  std::vector<double> rooms_;
  /// This rank's share of each part's boundary.
  std::vector<double> stakes_;
  /// The own vertices on the boundary, and each own vertex's place among them, or −1.
  Buffer<Local> listed_;
  Buffer<Local> slots_;
  /// Of a listed vertex: the inverse of its unit of weight, and the least that a move loses in it.
  Buffer<double> scales_;
  Buffer<float> barriers_;
  Buffer<Label> ghost_labels_;
  Buffer<Link> ghost_links_;
  Buffer<Index> ghost_starts_;
};

}  // namespace

void anneal(Parts& parts, double heat, Index work, Random random) {
  Annealer annealer(parts, random);
  const Index sweeps =
      std::clamp(work / (1 + parts.count_entries(annealer.boundary())), fewest_sweeps, most_sweeps);
  for (Index number = 0; number < sweeps; ++number) {
    check_cancelled();
    const double done = ratio(number, sweeps);
    annealer.sweep(number, heat * std::lerp(1, last_heat, done),
                   first_allowance * std::max(0.0, 1 - done / allowance_span));
  }
  for (Index number = sweeps; number < sweeps + cold_sweeps; ++number) annealer.sweep(number, 0, 0);
}

}  // namespace rowflock::cut
