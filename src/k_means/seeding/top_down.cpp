#include "k_means/seeding/top_down.hpp"

#include "comm/sharers.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/split.hpp"
#include "k_means/solvers/hartigan.hpp"
#include "k_means/solvers/lloyd.hpp"

namespace rowflock::k_means {
namespace {

/// k-means++ takes time k², so it draws fewer centres than this.
constexpr Index most_drawn = 511;
/// Each level has this many times the centres of the one before.
constexpr Index growth = 8;
/// A level's sample has so many rows for each centre of the next.
constexpr Index rows_per_center = 16;
/// Or iterations, for rows that Hartigan's method does not take.
constexpr int sweeps = 2;

/// The least of k, k / growth, … that is above `count`.
Index level_after(Index count, Index k) {
  while (ceil_div(k, growth) > count) k = ceil_div(k, growth);
  return k;
}

class TopDown final : public Job<Fit> {
 public:
  TopDown(const Dataset& data, Index k, Iterate& iterate, Random random)
      : data_(data), k_(k), centers_(iterate.centers), random_(random) {}

  std::optional<Fit> step() override {
    const Index count = centers_.rows;
    if (count == k_ && are_many(data_, k_)) return Fit{std::move(centers_)};
    const Index next = level_after(count, k_);
    const Random random = random_.stream(count);
    const std::optional<Dataset> sample =
        smaller_sample(data_, {}, rows_per_center * next, random.stream(0));
    const Dataset& data = sample ? *sample : data_;
    Iterate settling{std::move(centers_)};
    Fit fit = [&] {
      if (!are_many(data, k_)) return run_to_end(lloyd(data, settling, {sweeps, 0}));
      Hartigan hartigan(data, std::move(settling.centers), {});
      hartigan.settle(sweeps);
      return std::move(hartigan).conclude();
    }();
    if (count == k_) return Fit{std::move(fit.centers)};
    centers_ = split_costliest(data, fit, next - count,
                               are_many(data, k_) ? Next::other : Next::lloyd, random.stream(1));
    if (centers_.rows > count) return {};
    // Every row of the sample sits on a centre. The solver moves copies of one to any other rows.
    Buffer<Local> copies = iota(k_);
    for (Local& c : copies) c = static_cast<Local>(c % count);
    return Fit{shared_copy(data.comm(), centers_, copies)};
  }

  Status status() const override { return {.fraction = ratio(centers_.rows, k_)}; }

 private:
  const Dataset& data_;
  Index k_;
  Centers& centers_;
  Random random_;
};

}  // namespace

Index first_level(Index k, Index dim) {
  if (!is_large(k, dim)) return k;
  while (k > most_drawn) k = ceil_div(k, growth);
  return k;
}

JobPointer<Fit> split_top_down(const Dataset& data, Index k, Iterate& iterate, Random random) {
  return std::make_unique<TopDown>(data, k, iterate, random);
}

}  // namespace rowflock::k_means
