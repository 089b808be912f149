#include "cli/spectrum.hpp"

#include "report/summary_keys.hpp"

namespace rowflock::cli {

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen) {
  options.choice<Laplacian>("--laplacian", laplacian,
                            {{"unnormalized", Laplacian::unnormalized},
                             {"symmetric", Laplacian::symmetric},
                             {"random-walk", Laplacian::random_walk}},
                            "D − W, or one normalized by the degrees");
  options.value("--eigen-tol", eigen.tol, "Largest ‖Lv − λv‖ as a fraction of λ");
  options.flag("--plain", eigen.plain,
               "Krylov-Schur alone, without reordering or a preconditioner");
}

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run) {
  run["edges"] = graph.edges;
  run["components"] = graph.components;
  run["component_sizes"] = graph.component_sizes;
  run["eigensolver"] = spectrum.eigensolver;
  run["applications"] = {{"warm_start", spectrum.start_applications},
                         {"krylov_schur", spectrum.solver_applications},
                         {"lobpcg", spectrum.lobpcg_applications}};
  run["multigrid_levels"] = spectrum.levels;
  run[key::eigenvalues] = spectrum.eigenvalues;
  if (!spectrum.next_eigenvalues.empty()) run[key::next_eigenvalues] = spectrum.next_eigenvalues;
  run["residuals"] = spectrum.residuals;
  run.show("graph", fmt::format("{} vertices, {} edges", graph.vertices, graph.edges));
  if (graph.components > 1) {
    run.show("components",
             fmt::format("{}, of sizes {}", graph.components, first_few(graph.component_sizes)));
  }
  run.show("eigenvalues", first_few(spectrum.eigenvalues));
}

}  // namespace rowflock::cli
