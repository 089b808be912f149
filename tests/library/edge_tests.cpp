// Edge lists as people export them.

#include <fmt/format.h>

#include <map>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(edge_tests)

namespace {

using Names = std::vector<std::string>;

Input read_edges(std::string_view text, ReadOptions options = {}) {
  const Scratch scratch;
  options.as = Content::edges;
  return read_input(MPI_COMM_WORLD, scratch.write("e.csv", text), options);
}

/// Every list here describes a path with the weights 2 and 0.5, unless it has none.
void check_path(std::string_view text, const Names& vertices, const ReadOptions& options = {},
                bool weighted = true) {
  const Input input = read_edges(text, options);
  const auto expected = undirected(3, {{0, 1, weighted ? 2. : 1.}, {1, 2, weighted ? .5 : 1.}});
  BOOST_CHECK_MESSAGE(gathered(input.graph()).values == expected.values, text);
  BOOST_CHECK_MESSAGE(ids_of(input.ids) == vertices, text);
}

}  // namespace

BOOST_AUTO_TEST_CASE(columns_are_found_by_their_header) {
  for (const char* text : {
           "weight,source,target\n2,1,2\n0.5,2,30\n",
           "TARGET;Weight;SOURCE\n1;2;2\n2;0,5;30\n",
           "Source,Target,Type,Id,Label,timeset,Weight\n1,2,Mixed,0,,,2\n2,30,,1,,,0.5\n",
           "# FromNodeId\tToNodeId\tweight\n1\t2\t2\n2\t30\t0.5\n",
           "\"from\",\"to\",\"calls\"\n\"1\",1,2,2\n\"2\",2,30,0.5\n",
           "1 2 {'weight': 2, 'colour': 'red, dark'}\n2 30 {'weight': np.float64(0.5)}\n",
       })
    check_path(text, {"1", "2", "30"});
  for (const char* text :
       {"\"V1\" \"V2\"\n\"1\" 10 11\n\"2\" 11 12\n", "from to\n1 10 11\n2 11 12\n",
        ",0,1\n0,10,11\n1,11,12\n", "edge_id,a,b\n1,10,11\n2,11,12\n"})
    check_path(text, {"10", "11", "12"}, {}, false);
  check_path("1 2 {}\n2 30 {'colour': 'red'}\n", {"1", "2", "30"}, {}, false);
}

BOOST_AUTO_TEST_CASE(several_numbers_beside_the_vertices_need_choosing) {
  const std::string text = "source,target,calls,minutes\n1,2,7,2\n2,3,8,0.5\n";
  check_refused([&] { read_edges(text); }, {"`columns`", "calls, minutes"});
  check_path(text, {"1", "2", "3"}, {.columns = {"source", "target", "minutes"}});
  check_path(text, {"1", "2", "3"}, {.columns = {"1", "2"}}, false);
}

BOOST_AUTO_TEST_CASE(vertices_may_have_names) {
  check_path("source,target,weight\nAda L,\"Bo, B\",2\n\"Bo, B\",Cy,0.5\n",
             {"Ada L", "Bo, B", "Cy"});
  check_path("a b 2\nb c 0.5\n", {"a", "b", "c"});
  check_path("a b\nb c\n", {"a", "b", "c"}, {}, false);
  check_path("#a #b 2\n# a note\n#b #c 0.5\n", {"#a", "#b", "#c"});
  check_path("a,b b,2\nb\u00A0b,c,0.5\n", {"a", "b b", "c"});
  check_path("a,b\u00A0b,2\nb\u00A0b,c,0.5\n", {"a", "b\u00A0b", "c"});
  check_path("0,1\na,b\nb,c\n", {"a", "b", "c"}, {}, false);
  check_path("A|1,B|2\nB|2,C|3\n", {"A|1", "B|2", "C|3"}, {}, false);
  check_path("from,to\nA;1,B;2\nB;2,C;3\n", {"A;1", "B;2", "C;3"}, {}, false);
  check_path("007 07 2\n07 7 0.5\n", {"007", "07", "7"});
  check_path("1 2 2\n2 x 0.5\n", {"1", "2", "x"}, {.vertex_names = true});
  check_refused([] { read_edges("1 2\n2 3\n3 x\n"); }, {"line 3, column 2", "`vertex_names`"});
}

BOOST_AUTO_TEST_CASE(a_first_pair_of_names_that_recurs_nowhere_needs_saying) {
  const std::string text = "boss,worker\na,b\nb,c\n";
  check_refused([&] { read_edges(text); }, {"'boss'", "`header = true|false`"});
  check_path(text, {"a", "b", "c"}, {.header = true}, false);
}

BOOST_AUTO_TEST_CASE(names_are_spread_over_the_ranks_with_their_rows) {
  const Random random(1);
  std::map<std::string, Index> places;
  std::vector<std::pair<std::string, std::string>> pairs;
  std::string text = "source,target\n";
  for (Index e = 0; e < 600; ++e) {
    const auto& [from, to] = pairs.emplace_back(fmt::format("u{}", random.below(2 * e, 100)),
                                                fmt::format("v{}", random.below(2 * e + 1, 100)));
    text += fmt::format("{},{}\n", from, to);
    places[from] = places[to] = 0;
  }
  Names sorted;
  for (auto& [name, place] : places) {
    place = std::ssize(sorted);
    sorted.push_back(name);
  }
  Matrix<double> expected = undirected(std::ssize(sorted), {});
  for (const auto& [from, to] : pairs)
    expected(places[from], places[to]) = expected(places[to], places[from]) = 1;

  const Input input = read_edges(text);
  BOOST_CHECK(ids_of(input.ids) == sorted);
  BOOST_CHECK(gathered(input.graph()).values == expected.values);
  BOOST_CHECK_EQUAL(std::ssize(std::get<Names>(input.ids)), input.graph().rows());
  BOOST_CHECK_LE(input.graph().rows(), std::ssize(sorted) / Comm(MPI_COMM_WORLD).size() + 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
