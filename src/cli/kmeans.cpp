#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/input.hpp"

namespace rowflock::cli {
namespace {

class KMeans final : public Command {
 public:
  About about() const override {
    return {"kmeans", "Cluster points by k-means, the factorization X ≈ ZᵀC",
            "  mpirun -np 4 rowflock kmeans points.npy -k 100 -o run\n"
            "  rowflock kmeans table.csv -k 3 --init centers.csv --no-refine"};
  }

  void declare(Options& options) override {
    options.required("-k", fit_.n_clusters, "Number of clusters");
    options.value("--init", init_, "Starting centres: kmeans++, random, or a file of k rows");
    options.value("--n-init", fit_.n_init, "Independent starts, of which the best is kept");
    options.value("--max-iter", fit_.max_iter, "Most iterations");
    options.value("--tol", fit_.tol, "Stop at this shift of the centres; 0 waits for fixed labels");
    options.flag("--no-refine", no_refine_, "Do not search for better places for the centres");
    input_.declare(options, "Points: .npy, delimited text or .mtx");
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    Run run(invocation, output_);
    fit_.seed = output_.seed;
    fit_.refine = !no_refine_;
    if (init_ == "random") {
      fit_.init = Seeding::random;
    } else if (init_ != "kmeans++" && init_ != "k-means++") {
      fit_.initial_centers = read_replicated(MPI_COMM_WORLD, init_);
      run.watch().lap("read");
    }
    Input input = read_points(MPI_COMM_WORLD, input_.path, input_.read);
    run.adopt(input_.path, input);

    const KMeansResult result =
        input_.naming_file([&] { return kmeans(MPI_COMM_WORLD, input.points(), fit_); });
    run.watch().lap(result.seconds);

    run.write_labels(result.labels, result.sizes);
    run.write_shared("centers", result.centers, "x", input.columns);
    run["inertia"] = result.inertia;
    run["iterations"] = result.iterations;
    run["converged"] = result.converged;
    run.show("inertia", fmt::format("{:.9g}", result.inertia));
    run.show("iterations", fmt::format("{} ({})", result.iterations,
                                       result.converged ? "converged" : "stopped by --max-iter"));
    run.finish();
  }

 private:
  InputOptions input_;
  OutputOptions output_;
  KMeansOptions fit_;
  std::string init_ = "kmeans++";
  bool no_refine_ = false;
};

}  // namespace

std::unique_ptr<Command> kmeans_command() {
  return std::make_unique<KMeans>();
}

}  // namespace rowflock::cli
