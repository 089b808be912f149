// Spectral clustering of data with strays and rare groups.

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(untidy_tests)

namespace {

/// Unit Gaussians of these sizes, `apart` along their own axes, and then far strays.
LabelledPoints mixture(const std::vector<Index>& sizes, Index dim, double apart, Index strays,
                       Random random) {
  LabelledPoints all{Matrix<double>(std::accumulate(sizes.begin(), sizes.end(), strays), dim), {}};
  for (Label group = 0; group < std::ssize(sizes); ++group)
    all.labels.insert(all.labels.end(), sizes[group], group);
  for (Index i = 0; i < all.points.rows; ++i) {
    const bool is_stray = i >= std::ssize(all.labels);
    for (Index j = 0; j < dim; ++j)
      all.points(i, j) = (is_stray ? 10 : 1) * random.normal(i * dim + j) +
                         (!is_stray && all.labels[i] == j ? apart : 0);
  }
  return all;
}

Buffer<Label> labels_of(MPI_Comm comm, PointsView points, std::optional<Label> k) {
  const SpectralResult result =
      spectral(comm, neighbor_graph(comm, points).graph, {.n_clusters = k});
  return Comm(comm).concatenate(result.labels);
}

/// Random blocks of 400 vertices, with a tenth of the edges between them.
struct Blocks {
  Blocks(Label k, Random random) {
    for (Label block = 0; block < k; ++block) truth.insert(truth.end(), 400, block);
    for (Index e = 0; e < 10 * size(); ++e) {
      const Index v = e / 10;
      edges.push_back(
          {v, e % 10 == 0 ? random.below(e, size()) : v / 400 * 400 + random.below(e, 400), 1});
    }
  }

  Index size() const { return std::ssize(truth); }

  void hang(decltype(add_path)& add, Index count, Index anchor) {
    add(edges, size(), count);
    edges.push_back({anchor, size(), 1});
    truth.insert(truth.end(), count, Label{truth[anchor]});
  }

  SpectralResult cluster(std::optional<Label> k) const {
    return spectral(MPI_COMM_WORLD, graph_of(size(), edges), {.n_clusters = k, .max_clusters = 8});
  }

  std::vector<Edge> edges;
  Buffer<Label> truth;
};

}  // namespace

BOOST_AUTO_TEST_CASE(strays_take_no_cluster_and_the_same_labels_on_any_ranks) {
  for (Index seed = 0; seed < 6; ++seed) {
    const LabelledPoints all = mixture({300, 300, 300}, 10, 7, 27, Random(seed));
    Buffer<Label> labels = labels_of(MPI_COMM_WORLD, share(all.points), 3);
    BOOST_CHECK(labels == labels_of(MPI_COMM_SELF, all.points, 3));
    labels.resize(all.labels.size());
    BOOST_CHECK_GT(adjusted_rand(labels, all.labels), 0.99);
  }
}

BOOST_AUTO_TEST_CASE(rare_separate_groups_are_clusters) {
  for (const Index dim : {4, 12}) {
    const LabelledPoints all = mixture({2000, 25, 1200, 15}, dim, 30, 0, Random(dim));
    BOOST_CHECK(labels_of(MPI_COMM_WORLD, share(all.points), 4) == all.labels);
    BOOST_CHECK(labels_of(MPI_COMM_WORLD, share(all.points), std::nullopt) == all.labels);
  }
}

BOOST_AUTO_TEST_CASE(cliques_and_paths_belong_to_what_they_hang_from) {
  for (Label k = 2; k <= 4; ++k) {
    const Random random(k);
    Blocks blocks(k, random);
    for (Index i = 1; i <= 20; ++i) {
      const Index anchor = random.below(-2 * i, Index{400} * k);
      i % 2 == 0 ? blocks.hang(add_clique, 3 + i / 3, anchor)
                 : blocks.hang(add_path, 8 * i, anchor);
    }
    const SpectralResult result = blocks.cluster(k);
    BOOST_CHECK(gathered(result.labels) == blocks.truth);
    BOOST_CHECK_GT(result.strays, 800);
    BOOST_CHECK(gathered(blocks.cluster(std::nullopt).labels) == blocks.truth);
  }
}

BOOST_AUTO_TEST_CASE(a_small_group_is_a_cluster_once_no_real_split_remains) {
  Blocks blocks(3, Random(0));
  blocks.hang(add_path, 30, 500);
  blocks.hang(add_clique, 15, 5);
  BOOST_CHECK(gathered(blocks.cluster(3).labels) == blocks.truth);
  std::fill(blocks.truth.end() - 15, blocks.truth.end(), 3);
  BOOST_CHECK(gathered(blocks.cluster(4).labels) == blocks.truth);
}

BOOST_AUTO_TEST_CASE(a_dense_community_does_not_make_strays_of_the_others) {
  Blocks blocks(3, Random(3));
  blocks.hang(add_clique, 200, 0);
  std::fill(blocks.truth.end() - 200, blocks.truth.end(), 3);
  BOOST_CHECK(gathered(blocks.cluster(4).labels) == blocks.truth);
  BOOST_CHECK(gathered(blocks.cluster(std::nullopt).labels) == blocks.truth);
}

BOOST_AUTO_TEST_CASE(a_long_path_on_a_mesh_belongs_to_it) {
  for (const Index length : {300, 900}) {
    std::vector<Edge> edges;
    Buffer<Label> truth;
    for (Label mesh = 0; mesh < 3; ++mesh) {
      add_grid(edges, std::ssize(truth), 40, 40);
      truth.insert(truth.end(), 1600, mesh);
      edges.push_back({std::ssize(truth) - 1, std::ssize(truth), 1});
    }
    add_path(edges, std::ssize(truth), length);
    truth.insert(truth.end(), length, 2);
    BOOST_CHECK(
        gathered(spectral(MPI_COMM_WORLD, graph_of(std::ssize(truth), edges), {.n_clusters = 3})
                     .labels) == truth);
  }
}

BOOST_AUTO_TEST_CASE(a_vertex_with_faint_edges_follows_the_heaviest) {
  Blocks blocks(2, Random(1));
  for (Index i = 0; i < 20; ++i) {
    blocks.edges.push_back({blocks.size(), i + 400 * (i % 2), 1e-40});
    blocks.edges.push_back({blocks.size(), i + 400 * (1 - i % 2), 1e-42});
    blocks.truth.push_back(static_cast<Label>(i % 2));
  }
  BOOST_CHECK(gathered(blocks.cluster(2).labels) == blocks.truth);
}

BOOST_AUTO_TEST_CASE(a_job_with_strays_resumes_in_either_solve) {
  Blocks blocks(2, Random(2));
  for (Index i = 0; i < 5; ++i) blocks.hang(add_path, 40, 150 * i);
  const Graph graph = graph_of(blocks.size(), blocks.edges);
  const Scratch scratch;
  int stops = 0;
  for (bool done = false; !done && stops < 1000; ++stops) {
    Checkpoints checkpoints(
        MPI_COMM_WORLD,
        {.file = scratch.path("c"), .resume = true, .stop_requested = [] { return true; }});
    try {
      BOOST_CHECK(
          gathered(spectral(MPI_COMM_WORLD, graph, {.n_clusters = 2, .checkpoints = &checkpoints})
                       .labels) == blocks.truth);
      done = true;
    } catch (const Interrupted&) {
      done = false;
    }
  }
  BOOST_CHECK(stops > 4 && stops < 1000);
}

BOOST_AUTO_TEST_CASE(every_cluster_has_landmarks) {
  Matrix<double> points(400'000, 1, 0.0);
  Buffer<Label> labels(points.rows, 0);
  labels[7] = 1;
  std::fill_n(labels.begin() + 300'000, 10, 2);
  const Range mine = share(points.rows);
  const Buffer<Label> kept =
      gathered(choose_landmarks(MPI_COMM_WORLD, share(points),
                                std::span(labels).subspan(mine.begin, mine.size()))
                   .labels);
  BOOST_CHECK(kept.size() > 30'000 && kept.size() <= 50'000);
  BOOST_CHECK_EQUAL(std::ranges::count(kept, 1), 1);
  BOOST_CHECK_EQUAL(std::ranges::count(kept, 2), 10);
}

BOOST_AUTO_TEST_CASE(a_heavy_pair_follows_most_of_its_edges) {
  std::vector<Edge> edges{{3, 119, 1}, {0, 60, 1}};
  for (const Index first : {0, 60}) add_clique(edges, first, 60);
  edges.push_back({3, 7, 1e5});
  const Buffer<Label> labels =
      gathered(spectral(MPI_COMM_WORLD, graph_of(120, edges), {.n_clusters = 2}).labels);
  for (Index v = 0; v < 120; ++v) BOOST_CHECK_EQUAL(labels[v], v / 60);
}

BOOST_AUTO_TEST_CASE(far_groups_take_no_cluster_from_thin_shapes) {
  const LabelledPoints moons = make_moons(MPI_COMM_SELF, {.n = 3000, .noise = 0.09});
  for (const Index count : {4, 12, 20}) {
    Matrix<double> points = moons.points;
    for (Index i = 0; i < count; ++i) points(150 * i, 0) += 100;
    const Graph graph = neighbor_graph(MPI_COMM_WORLD, share(points)).graph;
    BOOST_CHECK_GT(
        adjusted_rand(gathered(spectral(MPI_COMM_WORLD, graph, {.n_clusters = 2}).labels),
                      moons.labels),
        0.95);
  }
}

BOOST_AUTO_TEST_CASE(a_free_k_keeps_touching_blobs_apart_beside_a_far_group) {
  Matrix<double> points = blobs(6060, 2, 1, 0);
  for (Index i = 0; i < points.rows; ++i) points(i, 0) += i < 3000 ? 0 : i < 6000 ? 5 : 60;
  const Graph graph = neighbor_graph(MPI_COMM_WORLD, share(points)).graph;
  const std::vector<Index> sizes =
      spectral(MPI_COMM_WORLD, graph, {.n_clusters = {}, .max_clusters = 8}).sizes;
  BOOST_CHECK(sizes.size() == 3 && std::abs(sizes[0] - 3000) < 60 && sizes[2] == 60);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
