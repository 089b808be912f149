#include "storage/file.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(io_tests)

using namespace std::string_literals;

namespace {

Matrix<double> table(const std::string& name, std::string_view bytes,
                     const ReadOptions& options = {}) {
  const Scratch scratch;
  return gathered(
      to_doubles(read_points(MPI_COMM_WORLD, scratch.write(name, bytes), options).points()));
}

Input graph_input(const std::string& name, std::string_view bytes,
                  const ReadOptions& options = {}) {
  const Scratch scratch;
  return read_input(MPI_COMM_WORLD, scratch.write(name, bytes), options);
}

Buffer<double> w_of(const std::string& name, std::string_view bytes,
                    const ReadOptions& options = {}) {
  return gathered(graph_input(name, bytes, options).graph()).values;
}

void check_file_refused(const std::string& name, std::string_view bytes,
                        std::initializer_list<std::string> parts) {
  check_refused([&] { graph_input(name, bytes); }, parts);
}

std::string npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::string& data) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

template <class T>
std::string big_endian(std::initializer_list<T> values) {
  std::string bytes;
  for (const T value : values) {
    const T swapped = load<T>(reinterpret_cast<const std::byte*>(&value), std::endian::big);
    bytes.append(reinterpret_cast<const char*>(&swapped), sizeof(T));
  }
  return bytes;
}

}  // namespace

BOOST_AUTO_TEST_CASE(tables_as_people_save_them) {
  const Buffer<double> clean{1500, 2.5, -3, 4, 5, 0.25};
  for (const char* text : {
           "1500,2.5\n-3,4\n5,0.25\n",
           "\xEF\xBB\xBF+1.5e3,2.5\r\n\r\n-3,4\r\n5,.25",
           "My data, 2024\n\nx,y\n\"1500\", \"2.5\"\n-3,4\n5,0.25\n,\n,\n",
           "Report,\n,\nx,y\n1500,2.5\n-3,4\n5,0.25\n",
           "1500\t2.5\r-3\t4\r5\t0.25\r",
           "# x y\n  1500   2.5\n -3 4 \n# note\n5 \t 0.25\n",
           "x;y\n1500;2,5\n-3;4\n5;0,25\n",
           "x,name,y\n1500,\"a, \"\"b\"\"\",2.5\n-3,c d,4\n5,,0.25\n",
           ",0,1\n7,1500,2.5\n8,-3,4\n9,5,0.25\n",
           "0,1\n1500,2.5\n-3,4\n5,0.25\n",
           "\"x\" \"y\"\n\"1\" 1500 2.5\n\"2\" -3 4\n\"3\" 5 0.25\n",
           "id,x,y\n#1,1500,2.5\n2,-3,4\n3,5,0.25\n",
           "x,y,\n1500,2.5,\n-3,4,\n5,0.25,\n",
           "x,notes,y\n1500,,2.5\n-3,,4\n5,,0.25\n",
           "id,x,y\n(no.),(m),(kg)\n1,1500,2.5\n2,-3,4\n3,5,0.25\n",
       }) {
    BOOST_CHECK_MESSAGE(table("t.csv", text).values == clean, text);
  }
}

BOOST_AUTO_TEST_CASE(damaged_tables_name_the_place) {
  check_file_refused("t.csv", "x,y\n1.5,2\n\n3,4\n5\n", {"t.csv, line 5, column 2"});
  check_file_refused("t.csv", "1.5,2\n3,\n5,6\n", {"line 2, column 2", "empty"});
  check_file_refused("t.csv", "1.5,2\n,\n5,6\n", {"line 2, column 1"});
  check_file_refused("t.csv", "1.5,2\n3,4\n5,six\n", {"line 3, column 2", "'six'"});
  check_file_refused("t.csv", "1.5,two\n3,4\n5,6\n", {"line 1, column 2", "'two'"});
  check_file_refused("t.csv", "1.5,2\n3,4\nnan,6\n", {"line 3, column 1", "NaN"});
  check_file_refused("t.tsv", "1,234\t5\n2,000\t6\n", {"thousands", "`decimal"});
  check_file_refused("t.csv", "id,x\na,1.5\nb,2\nTotal,3.5\n", {"totals"});
  check_file_refused("t.csv", "x,note\n1.5,\"two\n3,b\n4,c\n", {"line 2", "quote"});
  check_file_refused("t.csv", "id,x,y\na,NA,NA\nb,1.5,2\nc,3,4\n", {"line 2, column 2"});
  check_file_refused("t.csv", "id,x,y\na\nb,1.5,2\nc,3,4\n", {"line 2, column 2"});
  check_file_refused("t.csv", "x,y\n1.5,2\n#DIV/0!,3\n3,4\n", {"line 3, column 1"});
  check_file_refused("t.tsv", "x\ty\n1.5\t2\n\t\n3\t4\n", {"line 3, column 1"});
  check_file_refused("t.csv", "0,1,2\n3,4,5\n", {"`header = true|false`"});
  check_file_refused("t.csv", "\xFF\xFE\x31\0"s, {"UTF-16"});
  check_file_refused("t.xlsx", "PK\3\4", {"spreadsheet", "CSV"});
  check_file_refused("t.parquet", "PAR1\x15\4", {"Parquet", "cut short"});
  check_file_refused("t.csv", "", {"empty"});
  check_refused([] { read_input(MPI_COMM_WORLD, "no-such-file.csv"); }, {"no-such-file.csv"});
}

BOOST_AUTO_TEST_CASE(no_placement_of_rank_boundaries_changes_what_is_read) {
  for (std::size_t padding = 0; padding < 60; ++padding) {
    const std::string text = "1,2\r\n3," + std::string(padding, ' ') + "4\r\n\r\n5,6\r\n7,8\r\n";
    BOOST_CHECK((table("t.csv", text).values == Buffer<double>{1, 2, 3, 4, 5, 6, 7, 8}));
    check_file_refused("t.csv", text + "9,x", {"line 6, column 2"});
  }
}

BOOST_AUTO_TEST_CASE(numbers_round_as_strtod_rounds_them) {
  const Random random(3);
  // The first three lie halfway between doubles, or all but.
  std::vector<std::string> words{"9007199254740993",
                                 "9007199254740993.001",
                                 "1.000000000000000111",
                                 "-0.0",
                                 "1e-400",
                                 "5.",
                                 "0.000000000000000000000000012345"};
  for (Index i = 0; i < 100'000; ++i) {
    std::string word =
        std::to_string(random.bits(4 * i)).substr(0, 1 + random.below(4 * i + 1, 20));
    word.insert(1 + random.below(4 * i + 2, std::ssize(word)), ".");
    words.push_back((i % 2 == 0 ? "-" : "") + word +
                    (i % 3 == 0 ? "e" + std::to_string(random.below(4 * i + 3, 70) - 35) : ""));
  }
  std::string text;
  Buffer<double> expected;
  for (const std::string& word : words) {
    text += word + '\n';
    expected.push_back(std::strtod(word.c_str(), nullptr));
  }
  BOOST_CHECK(table("t.csv", text).values == expected);
}

BOOST_AUTO_TEST_CASE(a_table_that_could_be_a_graph_needs_saying) {
  check_file_refused("t.txt", "1 2\n2 3\n1 3\n", {"`as = points`", "edge list"});
  check_file_refused("t.txt", "1 .5\n.5 1\n", {"`as = similarity`"});
  BOOST_CHECK(
      (w_of("t.txt", "1 .5\n.5 1\n", {.as = Content::similarity}) == Buffer<double>{0, .5, .5, 0}));
}

BOOST_AUTO_TEST_CASE(npy_in_every_layout) {
  const Buffer<double> clean{1, 2, 3, -4};
  BOOST_CHECK(table("a.npy", npy(">f8", "False", "(2, 2)", big_endian({1., 2., 3., -4.}))).values ==
              clean);
  BOOST_CHECK(table("a.npy", npy(">i4", "True", "(2, 2)", big_endian({1, 3, 2, -4}))).values ==
              clean);
  BOOST_CHECK(table("a.npy", npy("|i1", "False", "(4,)", "\1\2\3\xFC")).values == clean);
  BOOST_CHECK(table("a.npy", npy("<f2", "False", "(2, 2)", "\0\x3C\0\x40\0\x42\0\xC4"s)).values ==
              clean);
  const std::string reordered = "{'shape': (1,), 'fortran_order': False, 'descr': '|u1'}\n";
  BOOST_CHECK_EQUAL(table("a.npy", "\x93NUMPY\1\0"s + static_cast<char>(reordered.size()) + '\0' +
                                       reordered + "\7")
                        .values.at(0),
                    7);
  check_file_refused("a.npy", npy("<f8", "False", "(1000000000000000, 2)", "abc"), {"shorter"});
  check_file_refused("a.npy", npy("<c8", "False", "(1,)", "12345678"), {"<c8"});
}

BOOST_AUTO_TEST_CASE(one_graph_in_every_format) {
  const Buffer<double> clean = undirected(4, {{0, 1, 2}, {1, 3, 5}}).values;
  BOOST_CHECK(w_of("w.mtx",
                   "%MatrixMarket MATRIX Coordinate Real Symmetric\n% c\n\n 4 4 3\n2 1 2\n\n4 2 "
                   "5.0\n3 3 9") == clean);
  BOOST_CHECK(
      w_of("w.mtx",
           "%%MatrixMarket matrix array real symmetric\n4 4\n0\n2\n0\n0\n0\n0\n5\n0\n0\n0\n") ==
      clean);
  BOOST_CHECK(w_of("w.mtx",
                   "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 2 4\n4 2 10\n",
                   {.symmetrize = true}) == clean);
  BOOST_CHECK(w_of("w.graph", "% c\n4 2 001\n2 2\n4\t5 1 2\n% c\n\n2 5\n\n") == clean);
  const Input weighted = graph_input("w.graph", "4 2 11\n7 2 2\n8 1 2 4 5\n9\n6 2 5");
  BOOST_CHECK(gathered(weighted.graph()).values == clean);
  BOOST_CHECK((gathered(weighted.graph().vertex_weights) == Buffer<double>{7, 8, 9, 6}));
  BOOST_CHECK(w_of("w.petsc", big_endian({1211216, 4, 4, 4, 1, 2, 0, 1, 1, 0, 3, 1}) +
                                  big_endian({2., 2., 5., 5.})) == clean);
  BOOST_CHECK(w_of("w.csv", ",from,to,weight\n0,1,2,2\n1,2,4,5\n2,3,3,1\n",
                   {.as = Content::edges}) == clean);
  const Input listed =
      graph_input("w.edges", "# c\n5 20 1\n20 5 2\n30 30\n9007199254740993\t20\t5\n");
  BOOST_CHECK(gathered(listed.graph()).values == clean);
  BOOST_CHECK((gathered(std::get<Buffer<Index>>(listed.ids)) ==
               Buffer<Index>{5, 20, 30, 9007199254740993}));
}

BOOST_AUTO_TEST_CASE(damaged_graphs_name_the_cause) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  check_file_refused("w.mtx", banner + "3 3 5\n1 2 1\n2 1 1\n3 3 1\n", {"5 entries", "holds 3"});
  check_file_refused("w.mtx", banner + "3 3 2\n1 2 1\n3 1 -1\n", {"line 4", "(3, 1)", "negative"});
  check_file_refused("w.mtx", banner + "3 3 1\n1 2 1\n", {"(1, 2)", "`symmetrize`"});
  check_file_refused("w.mtx", banner + "3 3 1\n1 4 1\n", {"line 3", "is 4"});
  check_file_refused("w.mtx", banner + "1000000000000000 1000000000000000 1\n1 2 1\n", {"GB"});
  check_file_refused("w.graph", "3 2\n2 3\n\n1\n", {"(1, 2)", "missing"});
  check_file_refused("w.graph", "4 3\n2\n1 3\n", {"4 vertices"});
  check_file_refused("w.petsc", big_endian({1211216, 4, 4, 400}), {"shorter"});
}

BOOST_AUTO_TEST_CASE(what_is_written_reads_back) {
  const Scratch scratch;
  const Matrix<double> all = blobs(50, 3, 2, 1e-7);
  const Matrix<double> mine = to_doubles(share(all));
  write_npy(MPI_COMM_WORLD, scratch.path("a.npy"), mine);
  write_csv(MPI_COMM_WORLD, scratch.path("a.csv"), mine, std::vector{"a"s, "b,c"s, "d"s});
  for (const char* name : {"a.npy", "a.csv"}) {
    BOOST_CHECK(read_replicated(MPI_COMM_WORLD, scratch.path(name)).values == all.values);
  }
  const Graph graph = neighbor_graph(MPI_COMM_WORLD, mine).graph;
  write_matrix_market(MPI_COMM_WORLD, scratch.path("w.mtx"), graph);
  BOOST_CHECK(gathered(read_input(MPI_COMM_WORLD, scratch.path("w.mtx")).graph()).values ==
              gathered(graph).values);
}

BOOST_AUTO_TEST_CASE(ids_come_back_as_text) {
  const Scratch scratch;
  const Input input =
      read_points(MPI_COMM_WORLD, scratch.write("t.csv", "x,ID\n1,=1+1\n2,\"a,\"\"b\"\n3,-7\n"));
  const Buffer<Label> labels(PointsView(input.points()).rows, 4);
  write_csv(MPI_COMM_WORLD, scratch.path("out.csv"), labels, std::vector{"label"s}, input.ids);
  BOOST_CHECK_EQUAL(scratch.read("out.csv"), "id,label\n'=1+1,4\n\"a,\"\"b\",4\n-7,4\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
