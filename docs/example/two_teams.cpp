// Even ranks run k-means while odd ranks run spectral clustering, each on their own communicator.

#include <iostream>
#include <print>
#include <rowflock/rowflock.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &team);

  try {
    const auto moons = rowflock::make_moons(team, {.n = 10000});  // this rank's rows
    const auto labels =
        rank % 2 == 0 ? rowflock::kmeans(team, moons.points, {.n_clusters = 2}).labels
                      : rowflock::spectral(team, rowflock::neighbor_graph(team, moons.points).graph,
                                           {.n_clusters = 2})
                            .labels;
    const std::vector<rowflock::Index> found(labels.begin(), labels.end());
    const std::vector<rowflock::Index> truth(moons.labels.begin(), moons.labels.end());
    const double ari = rowflock::compare_labels(team, found, truth).ari;
    if (rank < 2) std::println("{}: ARI {:.2f}", rank == 0 ? "k-means" : "spectral", ari);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  MPI_Comm_free(&team);
  MPI_Barrier(MPI_COMM_WORLD);  // an abort must not find the other team in MPI_Finalize
  MPI_Finalize();
}
