#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

#include "cli/commands.hpp"
#include "cli/gaps.hpp"
#include "cli/input.hpp"
#include "cli/nearest.hpp"
#include "cli/report.hpp"
#include "comm/exchange.hpp"
#include "comm/sharers.hpp"
#include "core/dropped_rows.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "io/column_choice.hpp"
#include "io/id_names.hpp"
#include "io/readers.hpp"
#include "jobs/footprint.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::cli {
namespace {

class KMeans final : public Command {
 public:
  About about() const override {
    return {"kmeans", "Cluster points by k-means, the factorization X ≈ ZᵀC",
            "  mpirun -np 4 rowflock kmeans points.npy -k 100 -o run\n"
            "  rowflock kmeans table.csv -k 2:20\n"
            "  rowflock kmeans stores.csv -k 8 --min-size 40 --max-size 60\n"
            "  rowflock kmeans words.mtx -k 50 --metric cosine"};
  }

  void declare(Options& options) override {
    options.required("-k", k_, "Number of clusters, or A:B to keep the best by silhouette");
    options.choice<Solver>(
        "--solver", fit_.solver,
        {{"als", Solver::als}, {"gd", Solver::gradient_descent}, {"minibatch", Solver::minibatch}},
        "Lloyd's method; gradient descent on C and Z; stochastic steps on C");
    declare_metric(options, fit_.metric);
    options.value("--weights", weights_, "File with a weight for each row");
    declare_match(options, matches_ids_);
    options.value("--min-size", fit_.min_size, "Fewest rows in a cluster");
    options.value("--max-size", fit_.max_size, "Most rows in a cluster");
    options.value("--init", init_, "Starting centres: kmeans++ (gd: random), random, or a file");
    options.value("--n-init", fit_.n_init, "Independent starts, of which the best is kept");
    options.value("--max-iter", fit_.max_iter, "Most iterations");
    options.value("--tol", fit_.tol, "Stop at this shift of the centres; 0 waits for fixed labels");
    options.flag("--no-refine", no_refine_, "Do not search for better places for the centres");
    options.flag("--memberships", memberships_, "With gd, also write the relaxed Z");
    nearest_.declare(options);
    input_.declare(options, points_help);
    input_.declare_standardize(options);
    input_.declare_memory(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    const auto [least, most] = parse_range("-k", k_);
    fit_.n_clusters = least;
    fit_.seed = output_.seed;
    fit_.refine = !no_refine_;
    fit_.memberships = memberships_;
    fit_.search = nearest_.search;
    fit_.n_nearest = nearest_.n_nearest();
    refuse_for_solver(invocation.options);
    if (weights_.empty()) invocation.options.refuse_any({"--match"}, "without --weights");
    LongRun run(invocation, output_);
    fit_.checkpoints = run.checkpoints();
    std::optional<Input> start;
    if (init_ == "random") {
      fit_.init = Seeding::random;
    } else if (!seeds_well()) {
      start = read_start(least);
      input_.decimal_serves_other_file = start->is_delimited_text;
      run.watch().lap("read");
    }
    input_.read.as = Content::points;
    input_.read.keep_sparse = true;
    input_.read.storage = Storage::fitting;
    input_.read.footprint = jobs::kmeans_footprint(fit_, most.value_or(least), !weights_.empty());
    const Input input = input_.load(invocation.options, run, fit_.metric);
    fit_.memory = input_.read.memory;
    // The user may have made features of columns that a reader leaves out by itself.
    if (start && !start->columns.empty() && std::ssize(start->columns) < input.rows().dim() &&
        std::ranges::any_of(input.columns, io::names_no_feature))
      start = read_start(least, input.columns);
    if (start) fit_.initial_centers = centers_for(input, *start, run.comm());
    if (input_.scaling && fit_.initial_centers) input_.scaling->apply(*fit_.initial_centers);
    Buffer<double> weights;
    if (!weights_.empty()) fit_.weights = weights = weights_for(input, run.ids());
    run.watch().lap("read");
    const bool has_centers = start && run.comm().is_root();
    run.stop_if_finished(
        input, {weights, has_centers ? fit_.initial_centers->values : std::span<const double>()});

    KMeansResult result = input_.naming_file([&, most = most] {
      return most ? choose(input, *most, run) : kmeans(MPI_COMM_WORLD, input.rows(), fit_);
    });
    run.watch().lap(result.seconds);

    // The report ignores weights, which the centres and the costs do not.
    report::Clustering clustering{input.rows(), result.labels, result.sizes, fit_.metric};
    if (weights_.empty()) {
      clustering.centers = &result.centers;
      clustering.squares = result.costs;
    }
    explain(run, input, clustering, input_.scaling);
    plot(run, input, clustering);
    result.costs = Buffer<double>();
    run.write_labels(result.labels, result.sizes);
    run.count_passes(input);
    write_centers(input, result.centers, run);
    if (memberships_) run.write_rows("memberships", result.memberships, "cluster");
    write_nearest(result, run);
    run["method"] = method_of(result).key;
    run["refinement_trials"] = result.refinement_trials;
    run["inertia"] = result.inertia;
    run["iterations"] = result.iterations;
    run["converged"] = result.converged;
    if (!result.loss_curve.empty()) run[key::loss_curve] = result.loss_curve;
    run.show("inertia", fmt::format("{:.9g}", result.inertia));
    run.show("fit", work_done(result));
    run.finish();
  }

 private:
  struct Method {
    std::string_view key;
    std::string_view step;
    std::string_view steps;
  };

  Method method_of(const KMeansResult& result) const {
    if (result.by_hartigan)
      return {"hartigan", "round of Hartigan's method", "rounds of Hartigan's method"};
    if (fit_.solver == Solver::als)
      return {"lloyd", "iteration on all rows", "iterations on all rows"};
    if (fit_.solver == Solver::minibatch) return {"minibatch", "mini-batch", "mini-batches"};
    return {"gradient_descent", "gradient step on all rows", "gradient steps on all rows"};
  }

  std::string work_done(const KMeansResult& result) const {
    const Method method = method_of(result);
    const Index trials = result.refinement_trials;
    return fmt::format(
        "{} {}{}; {}", result.iterations, result.iterations == 1 ? method.step : method.steps,
        trials > 0 ? fmt::format(", {} {} of better places for the centres",
                                 result.by_hartigan ? "with" : "after", counted(trials, "trial"))
                   : "",
        result.converged ? "converged" : "stopped by --max-iter");
  }

  /// In the file's units and columns.
  void write_centers(const Input& input, Matrix<double>& centers, Run& run) const {
    if (!run.comm().is_root()) centers = {0, centers.cols};
    // Scaled back and forth, the centres would lose their last bits.
    if (input_.scaling || !input.masked.empty())
      run.write_internal("standardized_centers", centers);
    if (input_.scaling) input_.scaling->undo(centers);
    if (input.masked.empty()) return run.write_shared("centers", centers, "x", input.columns);
    run.write_shared("centers", with_masked_columns(centers, input.masked), "x");
  }

  bool is_input(const std::string& path) const {
    const Comm comm(MPI_COMM_WORLD);
    const auto identities = [&](std::span<const std::string> paths) {
      std::vector<std::string> notes;
      std::set<std::pair<dev_t, ino_t>> files;
      for (const std::string& file : io::files_in(comm, paths, notes)) {
        struct stat status{};
        if (comm.is_root() && stat(file.c_str(), &status) == 0)
          files.emplace(status.st_dev, status.st_ino);
      }
      return files;
    };
    const auto inputs = identities(input_.paths);
    return comm.any(std::ranges::any_of(identities(std::span(&path, 1)),
                                        [&](const auto& file) { return inputs.contains(file); }));
  }

  Buffer<double> weights_for(const Input& input, const RowIds& ids) const {
    const io::FileKind kind(weights_);
    if (!kind.dataset.empty() && io::is_feature(input.choice, kind.column()) && is_input(kind.file))
      refuse("{} holds the weights, and would be a feature too; leave it out with --columns ^{}",
             weights_, kind.column());
    const Index rows = input.rows().rows() + std::ssize(input.dropped);
    const RowIds none;
    return without(read_weights(MPI_COMM_WORLD, weights_, rows, matches_ids_ ? ids : none,
                                input.choice.id_name),
                   input.dropped);
  }

  bool seeds_well() const { return init_ == "kmeans++" || init_ == "k-means++"; }

  Input read_start(Label k, const std::vector<std::string>& columns = {}) const {
    return read_points(MPI_COMM_WORLD, init_,
                       {.decimal = input_.read.decimal, .columns = columns, .expected_rows = k});
  }

  /// The starting centres; by name, if their file has all the input's columns.
  static Matrix<double> centers_for(const Input& input, const Input& start, const Comm& comm) {
    Matrix<double> given = shared_rows(comm, start.points());
    if (!input.masked.empty() && given.cols == input.rows().dim() + std::ssize(input.masked))
      return without_masked_columns(given, input.masked);
    if (input.columns.empty() || input.columns == start.columns) return given;
    Matrix<double> matched(given.rows, std::ssize(input.columns));
    for (Index j = 0; j < matched.cols; ++j) {
      const auto place = std::ranges::find(start.columns, input.columns[j]);
      if (place == start.columns.end()) return given;
      for (Index c = 0; c < given.rows; ++c)
        matched(c, j) = given(c, place - start.columns.begin());
    }
    return matched;
  }

  void refuse_for_solver(const Options& options) {
    if (fit_.solver == Solver::minibatch) options.refuse_any({"--tol"}, "to --solver minibatch");
    if (fit_.solver != Solver::gradient_descent) {
      options.refuse_any({"--memberships"}, "without --solver gd");
      return;
    }
    options.refuse_any({"--no-refine"},
                       "to --solver gd, which needs its trials to leave a random start");
    if (seeds_well()) {
      options.refuse_any({"--init"}, "as kmeans++ to --solver gd, which starts at random");
      init_ = "random";
    }
  }

  KMeansResult choose(const Input& input, Label most, Run& run) const {
    KMeansChoice choice = choose_k(MPI_COMM_WORLD, input.rows(), fit_, most);
    for (const auto [k, inertia, silhouette] : choice.trials) {
      run[key::trials].push_back({{"k", k}, {"inertia", inertia}, {"silhouette", silhouette}});
      run.show(fmt::format("k = {}", k),
               fmt::format("inertia {:<14.7g}silhouette {:.4f}{}", inertia, silhouette,
                           k == choice.best.centers.rows ? "  (kept)" : ""));
    }
    if (most > fit_.n_clusters && choice.best.centers.rows == most)
      run.note("the best k is the highest of the range, so a higher one may be better");
    return std::move(choice.best);
  }

  InputOptions input_;
  LongRunOptions output_;
  NearestOptions nearest_;
  KMeansOptions fit_;
  std::string k_;
  std::string init_ = "kmeans++";
  std::string weights_;
  bool matches_ids_ = true;
  bool no_refine_ = false;
  bool memberships_ = false;
};

}  // namespace

std::unique_ptr<Command> kmeans_command() {
  return std::make_unique<KMeans>();
}

}  // namespace rowflock::cli
