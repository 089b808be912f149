// Tables of text: which lines are rows, which cells are numbers, and what those are worth.

#include <fmt/format.h>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(table_tests)

namespace {

using Names = std::vector<std::string>;

/// Rows "PREFIX<i>,a,b,c" of unremarkable values.
std::string rows_of_three(std::string_view prefix, Index count) {
  const Random random(5);
  std::string text;
  for (Index i = 0; i < count; ++i) {
    if (!prefix.empty()) text += fmt::format("{}{},", prefix, i);
    text += fmt::format("{:.2f},{:.2f},{:.2f}\n", 9 * random.uniform(3 * i),
                        9 * random.uniform(3 * i + 1), 9 * random.uniform(3 * i + 2));
  }
  return text;
}

void check_values(std::string_view text, const Buffer<double>& expected,
                  const ReadOptions& options = {}) {
  BOOST_CHECK_MESSAGE(values_of(read_table(text, options)) == expected, text);
}

void check_table_refused(std::string_view text, std::initializer_list<std::string> parts) {
  check_refused([&] { read_table(text); }, parts);
}

}  // namespace

BOOST_AUTO_TEST_CASE(numbers_as_column_names_are_not_a_row) {
  const Buffer<double> body = values_of(read_table(rows_of_three("", 30)));
  for (const std::string names : {"2019,2020,2021", "2021,2020,2019", "400,402.5,405"}) {
    check_values("country," + names + "\n" + rows_of_three("C", 30), body);
    check_values("," + names + "\n" + rows_of_three("C", 30), body);
    check_values(names + "\n" + rows_of_three("", 30), body);
  }
}

BOOST_AUTO_TEST_CASE(a_first_row_that_could_be_either_needs_saying) {
  const std::string text = "2019,2020\n1.5,2\n3,4\n";
  check_table_refused(text, {"line 1", "`header = true|false`"});
  check_values(text, {1.5, 2, 3, 4}, {.header = true});
  check_values(text, {2019, 2020, 1.5, 2, 3, 4}, {.header = false});
}

BOOST_AUTO_TEST_CASE(numeric_names_in_no_even_order_need_saying) {
  for (const char* names : {"dose,0.1,0.5,5", "zip,94110,10001,60601", "Q1,2020,2019,2021"})
    check_table_refused(names + ("\n" + rows_of_three("C", 60)), {"line 1", "`header"});
}

BOOST_AUTO_TEST_CASE(a_sentence_behind_a_hash_names_no_columns) {
  check_values("# index of samples\n1.5 2 3\n4 5 6\n", {1.5, 2, 3, 4, 5, 6});
  BOOST_CHECK(read_table("# a b\n1.5 2\n4 5\n", {.comments = true}).columns.empty());
}

BOOST_AUTO_TEST_CASE(no_row_of_a_table_without_a_header_vanishes) {
  for (Index seed = 0; seed < 150; ++seed) {
    const Random random(seed);
    const Index rows = 2 + random.below(-1, 40);
    const Index cols = 1 + random.below(-2, 6);
    const double scale = std::pow(10.0, static_cast<double>(random.below(-3, 4)));
    std::string text;
    Buffer<double> expected;
    for (Index i = 0; i < rows * cols; ++i) {
      expected.push_back(std::round(scale * random.normal(i) * 16) / 16);
      text += fmt::format("{}{}", expected.back(), (i + 1) % cols == 0 ? '\n' : ',');
    }
    if (text.starts_with("0\n")) continue;  // pandas's name for a single column
    try {
      check_values(text, expected);
    } catch (const InputError& error) {
      BOOST_CHECK_MESSAGE(std::string(error.what()).find("`header") != std::string::npos, text);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_header_may_stand_behind_a_hash) {
  for (const char* text : {"#id,a,b\n10,1.5,2\n20,3,4\n", "# id,a,b\n10,1.5,2\n20,3,4\n",
                           "# made today\n# id a b\n10 1.5 2\n20 3 4\n"}) {
    const Input input = read_table(text);
    BOOST_CHECK((values_of(input) == Buffer<double>{1.5, 2, 3, 4}));
    BOOST_CHECK((input.columns == Names{"a", "b"}));
    BOOST_CHECK((ids_of(input.ids) == Names{"10", "20"}));
  }
}

BOOST_AUTO_TEST_CASE(an_id_may_start_with_a_hash) {
  const std::string orders = "order,x,y\n#1,1.5,2\n# a note\n#2,3,4\n";
  check_values(orders, {1.5, 2, 3, 4});
  check_values("#1,1.5,2\n#2,3,4\n", {1.5, 2, 3, 4});
  check_values("shop,x,y\nA,1.5,2\n#B,9,9\nC,3,4\n", {1.5, 2, 3, 4}, {.comments = true});
  const Input gaps = read_table("shop,x,y\nA,1.5,2\n#1 Pizza,,12\nB,3,4\n",
                                {.id_column = "1", .missing = Missing::drop});
  BOOST_CHECK((ids_of(gaps.ids) == Names{"A", "#1 Pizza", "B"}));
  const std::string unclear = "shop,x,y\nA,1.5,2\n# B,9,9\nC,3,4\n";
  check_table_refused(unclear, {"line 3", "`comments = true|false`"});
  check_values(unclear, {1.5, 2, 9, 9, 3, 4}, {.comments = false});
}

BOOST_AUTO_TEST_CASE(blanks_inside_cells_are_not_separators) {
  check_values("x\twidth, cm\tsite\n1.5\t2\tsite 7\n3\t4\tsite 8\n", {1.5, 2, 3, 4});
  check_values("x,y,site\n1.5,2,Route 66\n3,4,Route 1\n", {1.5, 2, 3, 4});
  check_values("x;y\n1 500,5;2\n3;4 000\n", {1500.5, 2, 3, 4000});
  const std::string unclear = "1.5\t2 7\n3\t4 8\n";
  check_table_refused(unclear, {"`delimiter = tab`"});
  check_values(unclear, {1.5, 2, 7, 3, 4, 8}, {.delimiter = ' '});
}

BOOST_AUTO_TEST_CASE(quoted_line_breaks_may_lie_across_any_border_between_ranks) {
  for (Index seed = 0; seed < 60; ++seed) {
    const Random random(seed);
    std::string text = "x,id,y\n";
    Buffer<double> expected;
    Names ids;
    Index line = 2;
    for (Index i = 0; i < 2 + seed % 7; ++i, ++line) {
      // The inner lines look like rows, and may fill a rank's whole share.
      std::string id = "a";
      for (Index breaks = random.below(i, seed % 2 == 0 ? 3 : 12); breaks > 0; --breaks, ++line)
        id += "\n4,b,5";
      text += fmt::format("{}.5,\"{}\",7\n", i, id);
      expected.insert(expected.end(), {static_cast<double>(i) + 0.5, 7});
      ids.push_back(id);
    }
    const Input input = read_table(text);
    BOOST_CHECK_MESSAGE(values_of(input) == expected && ids_of(input.ids) == ids, text);
    check_table_refused(text + "1,c,x\n", {fmt::format("line {}, column 3", line)});
    check_table_refused(text + "1,\"c,2\n3,d,4\n", {fmt::format("line {}", line), "quote"});
  }
}

BOOST_AUTO_TEST_CASE(numbers_as_spreadsheets_show_them) {
  const Buffer<double> clean{1234.5, -20, 1e6, 0.125};
  for (const char* text : {
           "a,b\n\"1,234.5\",-20\n\"1,000,000\",12.5%\n",
           "a,b\n\"$1,234.50\",($20.00)\n\"$1,000,000.00\",0.125\n",
           "a;b\n1.234,50 €;-20,00 €\n1.000.000,00 €;12,5 %\n",
           "a;b\n1'234.5;−20\n1'000'000;0.125\n",
           "a\tb\n1\u202F234,5\t-20\n1\u202F000\u202F000\t0,125\n",
       })
    check_values(text, clean);
  const std::string unclear = "a;b\n1.234;5\n2.000;6\n";
  check_table_refused(unclear, {"line 2, column 1", "`decimal"});
  check_values(unclear, {1234, 5, 2000, 6}, {.decimal = ','});
  check_values(unclear, {1.234, 5, 2, 6}, {.decimal = '.'});
  check_table_refused("a,b\n1.5,2\n3,\"12,34.5\"\n4,5\n", {"line 3, column 2"});
}

BOOST_AUTO_TEST_CASE(empty_shards_hold_no_rows) {
  const Scratch scratch;
  const std::string empty = scratch.write("0.csv", "");
  const std::string names = scratch.write("1.csv", "a,b\n");
  const std::string full = scratch.write("2.csv", "a,b\n1.5,2\n3,4\n");
  const Input input = read_input(
      MPI_COMM_WORLD, std::vector{empty, names, full, names, scratch.write("3.csv", "\"\"\n")});
  BOOST_CHECK((values_of(input) == Buffer<double>{1.5, 2, 3, 4}));
  BOOST_CHECK((input.columns == Names{"a", "b"}));
  check_refused([&] { read_input(MPI_COMM_WORLD, std::vector{empty, names}); }, {"no rows"});
}

BOOST_AUTO_TEST_CASE(the_guard_against_formulas_is_counted_and_undone) {
  const Scratch scratch;
  const Names all{"=1+1", "'=quoted", "@home", "'tis", "-7", "+x", "two\nlines"};
  const Range mine = share(std::ssize(all));
  const RowIds ids = Names(all.begin() + mine.begin, all.begin() + mine.end);
  const Buffer<double> values(mine.size(), 0.5);
  BOOST_CHECK_EQUAL(write_csv(MPI_COMM_WORLD, scratch.path("t.csv"), values, Names{"x"}, ids), 4);
  BOOST_CHECK(ids_of(read_points(MPI_COMM_WORLD, scratch.path("t.csv")).ids) == all);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
