#include "cli/run.hpp"

#include <fmt/format.h>

#include <fstream>

#include "cli/terminal.hpp"

namespace rowflock::cli {
namespace {

/// The kernel's high-water mark. getrusage() would also count what the parent held at the fork.
Index peak_rss_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  Index kibibytes = 0;
  status >> kibibytes;
  Index bytes = kibibytes * 1024;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return bytes;
}

}  // namespace

Index total(Index mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

std::vector<std::string> numbered(const std::string& prefix, Index count) {
  std::vector<std::string> names(count);
  for (Index j = 0; j < count; ++j) names[j] = prefix + std::to_string(j);
  return names;
}

template <class T>
std::string first_few(const std::vector<T>& values) {
  constexpr std::size_t few = 10;
  const auto shown = std::span(values).first(std::min(few, values.size()));
  const char* const more = values.size() > few ? " …" : "";
  if constexpr (std::is_integral_v<T>) {
    return fmt::format("{}{}", fmt::join(shown, " "), more);
  } else {
    return fmt::format("{:.6g}{}", fmt::join(shown, " "), more);
  }
}

template std::string first_few(const std::vector<Index>&);
template std::string first_few(const std::vector<double>&);

void ReportOptions::declare(Options& options) {
  options.value("--seed", seed, "Seed of all random choices");
  options.flag("--quiet", quiet, "Print nothing but errors");
  options.flag("--json", json, "Print the summary as JSON");
}

void OutputOptions::declare(Options& options, const std::string& path_help) {
  options.section("Output");
  options.value("-o,--output", path, path_help);
  options.flag("--overwrite", overwrite, "Replace an earlier run's files");
  options.choice<Format>("--format", format, {{"csv", Format::csv}, {"npy", Format::npy}},
                         "Format of result arrays (default: csv for text input, else npy)");
  ReportOptions::declare(options);
}

Report::Report(const Invocation& invocation, const ReportOptions& options) : options_(options) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  facts_ = {{"format_version", run_format_version},
            {"version", version()},
            {"command", invocation.command},
            {"options", invocation.options.values()},
            {"ranks", ranks},
            {"instruction_set", instruction_set()}};
  if (!invocation.petsc_arguments.empty()) facts_["options"]["petsc"] = invocation.petsc_arguments;
  lines_ = fmt::format("rowflock {} on {} rank{}", invocation.command, ranks, ranks > 1 ? "s" : "");
  // Ranks leave start-up at different times, and the first phase should not pay for that.
  MPI_Barrier(MPI_COMM_WORLD);
  watch_ = Stopwatch();
}

void Report::show(std::string_view label, const std::string& text) {
  lines_ += fmt::format("\n  {:<16}{}", label, text);
}

void Report::note(const std::string& text) {
  facts_["notes"].push_back(text);
  if (!options_.quiet) say(stderr, "rowflock: note: " + text);
}

std::string Report::conclude() {
  facts_["peak_rss_bytes"] = peak_rss_bytes();
  watch_.lap("write");
  // Every phase ends in a collective, so one rank's clock speaks for all.
  Json seconds = {{"read", 0.0}};
  double sum = 0;
  std::vector<std::string> long_phases;
  for (const Phase& phase : watch_.phases()) sum += phase.seconds;
  for (const Phase& phase : watch_.phases()) {
    seconds[phase.name] = phase.seconds;
    if (phase.seconds > sum / 20)
      long_phases.push_back(fmt::format("{} {:.2g}", phase.name, phase.seconds));
  }
  seconds["total"] = sum;
  facts_["seconds"] = seconds;
  show("seconds", fmt::format("{:.3g} ({})", sum, fmt::join(long_phases, ", ")));
  return dump() + '\n';
}

std::string Report::dump() const {
  return facts_.dump(2, ' ', false, Json::error_handler_t::replace);
}

void Report::print() const {
  if (options_.json) {
    say(stdout, dump());
  } else if (!options_.quiet) {
    say(stdout, lines_);
  }
}

Run::Run(const Invocation& invocation, const OutputOptions& options)
    : Report(invocation, options),
      folder_(MPI_COMM_WORLD, options.path, options.overwrite),
      format_(options.format) {
  watch().lap("write");
}

void Run::adopt(const std::string& path, Input& input) {
  watch().lap(input.seconds);
  if (!format_) format_ = input.format;
  ids_ = std::move(input.ids);
  for (const std::string& text : input.notes) note(fmt::format("{}: {}", path, text));
  if (!input.columns.empty()) (*this)["columns"] = input.columns;
  if (std::holds_alternative<Graph>(input.data)) {
    (*this)["n"] = total(input.graph().rows());
    show("input", path);
    return;
  }
  const DataView points = input.rows();
  const Index n = total(points.rows());
  (*this)["n"] = n;
  (*this)["d"] = points.dim();
  show("input", fmt::format("{}, {} × {}", path, n, points.dim()));
}

void Run::write(const std::string& name, const ArrayView& array, const std::string& prefix,
                std::vector<std::string> names, const RowIds& ids) {
  if (format_ == Format::npy) {
    write_npy(MPI_COMM_WORLD, folder_.files().add(name + ".npy"), array);
    return;
  }
  if (names.empty()) names = array.cols ? numbered(prefix, *array.cols) : std::vector{prefix};
  write_csv(MPI_COMM_WORLD, folder_.files().add(name + ".csv"), array, names, ids);
}

void Run::write_rows(const std::string& name, const ArrayView& array, const std::string& prefix) {
  write(name, array, prefix, {}, {});
}

void Run::write_shared(const std::string& name, ArrayView array, const std::string& prefix,
                       const std::vector<std::string>& names) {
  if (!is_first_rank()) array.rows = 0;
  write(name, array, prefix, names, {});
}

void Run::write_labels(const Buffer<Label>& labels, const std::vector<Index>& sizes) {
  write("labels", labels, "label", {}, ids_);
  if (format_ == Format::csv) ids_ = {};
  (*this)["k"] = sizes.size();
  (*this)["sizes"] = sizes;
  show("sizes", first_few(sizes));
}

void Run::write_landmarks(const Landmarks& landmarks) {
  const ArrayView points =
      std::visit([](const auto& rows) { return ArrayView(rows); }, landmarks.points);
  write_npy(MPI_COMM_WORLD, folder_.files().add("landmarks.npy"), points);
  write_npy(MPI_COMM_WORLD, folder_.files().add("landmark_labels.npy"),
            ArrayView(landmarks.labels));
}

void Run::write_graph(const Graph& graph) {
  write_matrix_market(MPI_COMM_WORLD, folder_.files().add("graph.mtx"), graph);
}

void Run::finish() {
  const bool has_rows = !folder_.files().names().empty();
  if (has_rows && !std::holds_alternative<std::monostate>(ids_)) {
    write_npy(MPI_COMM_WORLD, folder_.files().add("ids.npy"), ids_);
  }
  (*this)["files"] = folder_.files().names();
  folder_.finish(conclude());
  show("results", folder_.path().string());
  print();
}

}  // namespace rowflock::cli
