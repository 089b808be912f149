#include "cli/input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/advice.hpp"
#include "core/metric_names.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "io/readers.hpp"
#include "points/blocks.hpp"
#include "report/saved_run.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::cli {

std::string InputOptions::name() const {
  return io::name_of_files(paths);
}

std::string InputOptions::as_graph() const {
  return fmt::format("to {}, which is read as a graph", name());
}

void InputOptions::declare(Options& options, const std::string& help) {
  options.section("Input");
  options.files("input", paths, help + ". Several files are read as one");
  declare_table(options);
}

void InputOptions::follow(const Preparation& earlier, const Options& options) {
  read.as = Content::points;
  read.like = earlier.reading.like;
  if (!options.given("--missing")) read.missing = earlier.reading.missing;
  if (!options.given("--transpose")) read.transpose = earlier.reading.transpose;
  read.means = earlier.reading.means;
  read.keep_sparse = !earlier.scaling || earlier.scaling->keeps_zeros();
  scaling = earlier.scaling;
}

Input InputOptions::load(const Options& options, Run& run, Metric metric) {
  read.columns = split_columns(columns);
  if (!memory.empty()) read.memory = parse_size("--memory", memory);
  // Directions depend on the shift that sparse rows cannot take.
  if (standardize && metric == Metric::cosine) read.keep_sparse = false;
  Input input = read_input(MPI_COMM_WORLD, paths, read);
  run.watch().lap(input.seconds);
  if (!input.is_delimited_text) {
    const std::string reason = fmt::format("to {}, which is no table of text", name());
    options.refuse_any({"--header", "--delimiter", "--comments"}, reason);
    if (!decimal_serves_other_file) options.refuse_any({"--decimal"}, reason);
  }
  if (std::holds_alternative<Graph>(input.data)) {
    const bool is_table = read.as == Content::similarity || read.as == Content::distances;
    const bool is_edge_list = !is_table && input.ids.index() != 0 &&
                              (input.format != Format::h5 || read.as == Content::edges);
    if (read.as == Content::distances) options.refuse_any({"--symmetrize"}, "to distances");
    if (!is_table) options.refuse_any({"--id-column"}, as_graph());
    if (!is_table && !is_edge_list) options.refuse_any({"--columns"}, as_graph());
    options.refuse_any({is_edge_list ? "--symmetrize" : "--vertex-names", "--missing",
                        "--standardize", "--transpose"},
                       as_graph());
    run.adopt(name(), input);
    return input;
  }
  if (!read.like)
    advise(input, !standardize, !read.columns.empty() && !read.columns[0].starts_with('^'), run);
  if (read.transpose) run[key::transposed] = true;
  if (standardize || scaling) naming_file([&] { scale(input, run); });
  if (metric == Metric::cosine && read.missing == Missing::drop) {
    const Index before = input.rows().rows();
    run.comm().agree([&] { drop_zero_rows(input); });
    if (const Index zeros = run.comm().sum(before - input.rows().rows()); zeros > 0)
      input.notes.push_back(counted(zeros, "row") + " of zeros left out, for lack of a direction");
  }
  run.adopt(name(), input);
  return input;
}

void InputOptions::scale(Input& input, Run& run) {
  if (!scaling) scaling = standardization(MPI_COMM_WORLD, input.rows());
  scale_rows(input, *scaling);
  run[key::standardization] = summary_of(*scaling);
  run.watch().lap("standardize");
}

void InputOptions::declare_standardize(Options& options) {
  options.flag("--standardize", standardize, "Give each column the mean 0 and the variance 1");
}

void InputOptions::declare_memory(Options& options) {
  options.value("--memory", memory,
                "The most that a rank may hold, as 400M or 4G (default: its share of the node)");
}

void InputOptions::declare_graph(Options& options) {
  options.choice<Content>("--as", read.as,
                          {{"points", Content::points},
                           {"similarity", Content::similarity},
                           {"distances", Content::distances},
                           {"edges", Content::edges}},
                          "What the file holds (default: by its extension)");
  options.flag("--vertex-names", read.vertex_names,
               "Take an edge list's vertices as text (default: as they look)");
  options.flag("--symmetrize", read.symmetrize, "Take (W + Wᵀ)/2 of an asymmetric matrix");
}

void InputOptions::declare_table(Options& options) {
  options.choice<bool>("--header", read.header, {{"yes", true}, {"no", false}},
                       "Whether a table's first row names the columns (default: as it looks)");
  options.choice<char>("--decimal", read.decimal, {{".", '.'}, {",", ','}},
                       "A table's decimal mark (default: as it looks)");
  options.choice<char>(
      "--delimiter", read.delimiter,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"blanks", ' '}},
      "What parts a table's cells (default: as it looks)");
  options.choice<bool>(
      "--comments", read.comments, {{"yes", true}, {"no", false}},
      "Whether lines that start with # are comments (default: unless they fit the table)");
  options.value("--columns", columns,
                "Features by name or position from 1, as in x,y or 2-5,8; ^x leaves x out");
  options.value("--id-column", read.id_column,
                "The column of IDs, or /DATASET (default: id, index, or a first one like user_id)");
  options.choice<Missing>(
      "--missing", read.missing,
      {{"error", Missing::refuse}, {"drop", Missing::drop}, {"mean", Missing::mean}},
      "drop leaves incomplete rows out, and labels them −1; mean fills each gap");
  options.flag("--transpose", read.transpose, "The file's columns are the rows");
}

void declare_match(Options& options, bool& matches_ids) {
  options.choice<bool>("--match", matches_ids, {{"id", true}, {"position", false}},
                       "id pairs the rows of two files by their IDs, if both have any");
}

void declare_metric(Options& options, Metric& metric) {
  options.choice<Metric>("--metric", metric, {metric_names.begin(), metric_names.end()},
                         "Distance between points");
}

}  // namespace rowflock::cli
