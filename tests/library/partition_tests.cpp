#include <cmath>
#include <set>

#include "cut/max_flow.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(partition_tests)

namespace {

/// A whole graph in which no edge comes twice. Without weights, each vertex weighs 1.
struct Instance {
  Index n;
  std::vector<Edge> edges{};
  std::vector<double> weights{};

  Graph graph() const {
    Graph mine = graph_of(n, edges);
    const Index first = Comm(MPI_COMM_WORLD).sum_before(mine.rows());
    for (Index v = 0; !weights.empty() && v < mine.rows(); ++v)
      mine.vertex_weights.push_back(weights[first + v]);
    return mine;
  }
};

Instance grid(Index length, Index width) {
  Instance instance{length * width};
  add_grid(instance.edges, 0, length, width);
  return instance;
}

/// Partitions, and checks the contract and every figure from the list of edges alone.
PartitionResult verified(const Instance& instance, const PartitionOptions& options) {
  PartitionResult result = partition(MPI_COMM_WORLD, instance.graph(), options);
  const Buffer<Label> labels = gathered(result.labels);
  const Label k = options.n_parts;
  BOOST_REQUIRE_EQUAL(std::ssize(labels), instance.n);
  std::vector<double> loads(k, 0.0);
  std::vector<Index> sizes(k, 0);
  double total = 0;
  for (Index v = 0; v < instance.n; ++v) {
    const double weight = instance.weights.empty() ? 1 : instance.weights[v];
    loads.at(labels[v]) += weight;
    ++sizes.at(labels[v]);
    total += weight;
  }
  BOOST_CHECK_LE(std::ranges::max(loads), (1 + options.balance) * std::ceil(total / k));
  BOOST_CHECK_GT(std::ranges::min(sizes), 0);
  BOOST_CHECK(sizes == result.sizes);
  BOOST_CHECK(std::ranges::equal(loads, result.part_weights,
                                 [](double a, double b) { return std::abs(a - b) <= 1e-12 * a; }));

  double cut = 0;
  std::set<std::pair<Index, Label>> messages;
  for (const auto [a, b, weight] : instance.edges) {
    if (labels[a] == labels[b]) continue;
    cut += weight;
    messages.insert({{a, labels[b]}, {b, labels[a]}});
  }
  CHECK_CLOSE(result.cut_weight, cut, 1e-9);
  BOOST_CHECK_EQUAL(result.communication_volume, std::ssize(messages));
  return result;
}

Instance random_instance(Index n, double density, Random random) {
  Instance instance{n};
  for (Index e = 0; e < n * n; ++e) {
    if (e / n < e % n && random.uniform(e) < density)
      instance.edges.push_back({e / n, e % n, 0.1 + random.stream(0).uniform(e)});
  }
  return instance;
}

}  // namespace

BOOST_AUTO_TEST_CASE(any_graph_and_any_k_keep_the_contract) {
  for (Index trial = 0; trial < 18; ++trial) {
    const Random random(trial);
    const Index n = 1 + random.below(-1, 300);
    Instance instance = random_instance(n, ratio(trial % 3 * 2, n), random);
    const Index k = trial % 6 == 0 ? n : 1 + random.below(-2, 1 + n / 8);
    for (Index v = 0; trial % 2 == 1 && v < n; ++v) instance.weights.push_back(v == 0 ? 1 : v % 4);
    verified(instance, {.n_parts = static_cast<Label>(k), .balance = trial % 4 < 2 ? 0 : 0.05});
  }
}

BOOST_AUTO_TEST_CASE(a_grid_is_cut_nearly_as_well_as_into_squares) {
  // Squares of 30 × 30 would cut 4 lines of 210 and 6 of 150.
  BOOST_CHECK_LE(verified(grid(210, 150), {.n_parts = 35}).cut_weight, 1.15 * 1740);
}

BOOST_AUTO_TEST_CASE(thousands_of_parts_are_split_off_level_by_level) {
  // Strips of 10 × 1 would cut 1.1 edges a vertex, and squares 0.63.
  BOOST_CHECK_LE(verified(grid(200, 100), {.n_parts = 2001, .balance = 0.1}).cut_weight,
                 0.7 * 20'000);
}

BOOST_AUTO_TEST_CASE(planted_parts_are_found) {
  Instance ring{Index{7} * 30};
  for (Index clique = 0; clique < 7; ++clique) {
    add_clique(ring.edges, 30 * clique, 30);
    ring.edges.push_back({30 * clique, (30 * clique + 31) % ring.n, 1});
  }
  BOOST_CHECK_EQUAL(verified(ring, {.n_parts = 7}).cut_weight, 7);
}

BOOST_AUTO_TEST_CASE(components_stay_whole_where_they_fit) {
  Instance islands{12'000};
  add_grid(islands.edges, 0, 70, 70);
  add_grid(islands.edges, 4900, 50, 50);
  for (Index path = 0; path < 200; ++path) add_path(islands.edges, 7400 + 10 * path, 10);
  BOOST_CHECK_EQUAL(verified(islands, {.n_parts = 2}).cut_weight, 0);
}

BOOST_AUTO_TEST_CASE(the_leaves_of_a_hub_are_dealt_out) {
  Instance star{20'000};
  for (Index v = 1; v < star.n; ++v) star.edges.push_back({0, v, 1});
  BOOST_CHECK_EQUAL(verified(star, {.n_parts = 40}).cut_weight, 20'000 - 515);
}

BOOST_AUTO_TEST_CASE(tight_packings_are_found) {
  Instance path{5, {}, {3, 3, 2, 2, 2}};
  add_path(path.edges, 0, 5);
  verified(path, {.n_parts = 2, .balance = 0});
  // All the heavy vertices start in one corner, and each needs a part of its own.
  Instance corner = grid(30, 30);
  corner.weights.assign(900, 1);
  std::fill_n(corner.weights.begin(), 12, 200);
  verified(corner, {.n_parts = 12, .balance = 0});
  // Each part needs two of each weight.
  Instance mixed = grid(10, 10);
  for (Index v = 0; v < 100; ++v) mixed.weights.push_back(v < 50 ? 7 : 5);
  verified(mixed, {.n_parts = 25});
}

BOOST_AUTO_TEST_CASE(rounding_in_fractional_weights_is_no_overload) {
  Instance tenths = grid(60, 60);
  tenths.weights.assign(3600, 0.1);
  const PartitionResult result =
      partition(MPI_COMM_WORLD, tenths.graph(), {.n_parts = 9, .balance = 0});
  BOOST_CHECK_EQUAL(std::ranges::max(result.sizes), 400);
  // Squares would cut 240.
  BOOST_CHECK_LT(result.cut_weight, 330);
}

BOOST_AUTO_TEST_CASE(tiny_weights_and_a_loose_balance_leave_no_part_empty) {
  Instance light = grid(30, 30);
  light.weights.assign(900, 1e-6);
  BOOST_CHECK_LE(std::ranges::max(verified(light, {.n_parts = 9}).sizes), 104);
  verified(grid(30, 30), {.n_parts = 9, .balance = 100});
}

BOOST_AUTO_TEST_CASE(what_cannot_be_done_is_refused_with_its_cause) {
  const auto refused = [](std::vector<double> weights, PartitionOptions options,
                          std::initializer_list<std::string> words) {
    Instance path{std::ssize(weights), {}, std::move(weights)};
    add_path(path.edges, 0, path.n);
    check_refused([&] { partition(MPI_COMM_WORLD, path.graph(), options); }, words);
  };
  refused({1, 10, 1, 1}, {.n_parts = 3}, {"a vertex weighs 10"});
  refused({5, 5, 5, 5, 1}, {.n_parts = 3}, {"4 vertices are so heavy"});
  refused({4, 4, 4, 4, 4, 6}, {.n_parts = 2, .balance = 0},
          {"no partition was found", "at most 13"});
  refused({1, 1, 1}, {.n_parts = 4}, {"k = 4"});
  refused({1, 1, 1}, {.n_parts = 0}, {"at least 1"});
  refused({1, 1, 1}, {.balance = -1}, {"`balance`"});
  refused({0, 0, 0}, {}, {"not all of them 0"});
}

BOOST_AUTO_TEST_CASE(scores_give_the_balance_and_the_communication_volume) {
  const Instance star{
      6, {{0, 1, 1}, {0, 2, 1}, {0, 3, 1}, {0, 4, 1}, {0, 5, 1}}, {1, 2, 3, 4, 5, 9}};
  const Graph graph = star.graph();
  const std::vector<Index> labels{-7, -7, 3, 3, 8, unlabelled};
  const GraphScores scores = score_graph(
      MPI_COMM_WORLD, graph,
      std::span(labels).subspan(Comm(MPI_COMM_WORLD).sum_before(graph.rows()), graph.rows()));
  BOOST_CHECK((scores.part_weights == std::vector<double>{3, 7, 5}));
  CHECK_CLOSE(scores.balance, 0.4, 1e-9);
  BOOST_CHECK_EQUAL(scores.communication_volume, 5);
}

BOOST_AUTO_TEST_CASE(the_flow_equals_the_least_cut_as_terminals_are_added) {
  constexpr Local n = 11;
  for (Index trial = 0; trial < 40; ++trial) {
    const Matrix<double> w = random_graph(n, 0.3, Random(trial));
    cut::SmallGraph graph;
    for (Local v = 0; v < n; ++v) {
      for (Local u = 0; u < n; ++u) {
        if (w(v, u) == 0) continue;
        graph.targets.push_back(u);
        graph.weights.push_back(w(v, u));
      }
      graph.end_row(1);
    }
    const auto cut_of = [&](unsigned side) {
      double sum = 0;
      for (Local e = 0; e < n * n; ++e)
        sum += (side >> (e / n) & ~side >> (e % n) & 1U) * w.values[e];
      return sum;
    };
    cut::MaxFlow flow(graph);
    // The terminals are the first vertices, and the odd ones are of side 1.
    for (Local fixed = 2; fixed < 7; flow.make_terminal(fixed, fixed % 2), ++fixed) {
      double least = INFINITY;
      for (unsigned side = 0b101010U & ((1U << fixed) - 1); side < 1U << n; side += 1U << fixed)
        least = std::min(least, cut_of(side));
      CHECK_CLOSE(flow.saturate(INFINITY), least, 1e-7);
      for (const Label tree : {0, 1}) {
        unsigned side = 0;
        for (Local v = 0; v < n; ++v) side |= flow.tree(v) == tree ? 1U << v : 0;
        CHECK_CLOSE(cut_of(side), least, 1e-7);
        BOOST_CHECK_EQUAL(flow.load(tree), std::popcount(side));
      }
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
