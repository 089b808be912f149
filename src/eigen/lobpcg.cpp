#include "eigen/lobpcg.hpp"

#include <algorithm>
#include <cmath>

#include "eigen/chebyshev.hpp"
#include "eigen/spectral_density.hpp"
#include "eigen/subspace.hpp"

namespace rowflock::eigen {
namespace {

constexpr Index most_steps = 1000;
/// One guard vector for so many wanted ones keeps the last of those from converging slowly.
constexpr Index wanted_per_guard = 8;
/// A polynomial's degree grows as the root of the spectrum's width over its cutoff. Below this
/// part, the multigrid cycle is quicker.
constexpr double least_cutoff = 3.5e-3;
/// The cutoff lies at least this factor above the last wanted value, which may be a repeated one,
/// and leaves this part of the spectrum's width above itself.
constexpr double least_gap = 1.03;
constexpr double most_cutoff = 0.9;
/// A polynomial may lift one wanted vector by e to this power above another, or that drowns in
/// float32's rounding. For the same reason, more than this gain in one step is lost.
constexpr double most_contrast = 12;
constexpr double most_gain = 14;
/// A step aims at this part of the tolerance, so that another is seldom needed.
constexpr double step_aim = 0.02;

class Lobpcg final : public Job<Eigenpairs> {
 public:
  Lobpcg(const Problem& problem, Multigrid& multigrid, Iterate& state, Index spares, Random random)
      : problem_(problem),
        multigrid_(multigrid),
        state_(state),
        random_(random),
        wanted_(problem.unknown()),
        block_(problem, wanted_ + std::max({spares, Index{1}, wanted_ / wanted_per_guard}),
               kernels::strip_columns, state),
        density_(problem, random.stream(-1)) {}

  std::optional<Eigenpairs> step() override {
    const Subspace::Precondition precondition = choose_preconditioner();
    if (state_.steps++ == 0) {
      block_.start(random_, precondition);
    } else if (!has_converged()) {
      // A polynomial gains so much in a step that the last changes are not worth their cost.
      block_.descend(unconverged(), precondition, !filter_);
    }
    state_.converged = has_converged();
    if (!state_.converged && state_.steps < most_steps) return {};
    return Eigenpairs{state_.values, block_.vectors()};
  }

  Status status() const override {
    if (state_.steps == 0 || has_converged()) return {};
    const Local first = unconverged()[0];
    return {.fraction = ratio(first, wanted_), .measure = state_.residuals[first]};
  }

  void update_state() override { state_.vectors = block_.vectors(true); }

 private:
  Buffer<Local> unconverged() const {
    Buffer<Local> columns = iota(block_.width());
    std::erase_if(columns, [&](Local j) { return block_.excess(j) <= 1; });
    return columns;
  }

  bool has_converged() const {
    return std::ranges::all_of(iota(wanted_), [&](Local j) { return block_.excess(j) <= 1; });
  }

  Subspace::Precondition choose_preconditioner() {
    const double cutoff =
        state_.steps == 0 ? density_.above(block_.width())
                          : std::max(state_.values.back(), least_gap * state_.values[wanted_ - 1]);
    if (multigrid_.is_built() || cutoff < least_cutoff * density_.top()) {
      filter_.reset();
      multigrid_.build(state_.steps > 0 && multigrid_.may_deepen() &&
                       block_.is_smooth(block_.width() - 1));
      return [this](std::span<const Local> /*columns*/, const Strip& residuals, Strip& directions) {
        multigrid_.apply(residuals, directions);
      };
    }
    if (!filter_) filter_.emplace(problem_);
    ChebyshevFilter::Polynomial polynomial{std::min(cutoff, most_cutoff * density_.top()),
                                           density_.top()};
    polynomial.degree = degree_for(polynomial);
    return [this, polynomial](std::span<const Local> columns, const Strip& residuals,
                              Strip& directions) {
      std::vector<double> values(columns.empty() ? residuals.cols : columns.size(),
                                 polynomial.cutoff);
      std::vector<double> norms(values.size(), 1.0);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        values[i] = state_.values[columns[i]];
        norms[i] = state_.residuals[columns[i]];
      }
      filter_->apply(polynomial, values, norms, residuals, directions);
    };
  }

  Index degree_for(ChebyshevFilter::Polynomial polynomial) const {
    const auto degrees = [](double gain, double growth) { return gain / std::max(growth, 1e-9); };
    if (state_.steps == 0) return std::lround(degrees(most_contrast, polynomial.growth(0)));
    double needed = 1;
    for (Index j = 0; j < wanted_; ++j) {
      const double gain = std::min(std::log(block_.excess(j) / step_aim), most_gain);
      if (block_.excess(j) > 1)
        needed = std::max(needed, degrees(gain, polynomial.growth(state_.values[j])));
    }
    const double contrast = polynomial.growth(0) - polynomial.growth(state_.values[wanted_ - 1]);
    return std::lround(std::ceil(std::min(needed, degrees(most_contrast, contrast))));
  }

  const Problem& problem_;
  Multigrid& multigrid_;
  Iterate& state_;
  Random random_;
  Index wanted_;
  Subspace block_;
  SpectralDensity density_;
  std::optional<ChebyshevFilter> filter_;
};

}  // namespace

JobPointer<Eigenpairs> lobpcg(const Problem& problem, Multigrid& multigrid, Iterate& state,
                              Index spares, Random random) {
  return std::make_unique<Lobpcg>(problem, multigrid, state, spares, random);
}

}  // namespace rowflock::eigen
