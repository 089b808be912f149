#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "cli/jobs.hpp"
#include "cli/spelling.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "report/summary_keys.hpp"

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
  return kibibytes * 1024;
}

}  // namespace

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

void CommonOptions::declare(Options& options) {
  options.value("--seed", seed, "Seed of all random choices");
  options.value("-j,--jobs", jobs, "Without a launcher: ranks to start on this machine, or all");
  options.flag("--quiet", quiet, "Print nothing but errors");
  options.value("--config", config, "File of options as 'name = value'; the command line wins");
  options.flag("--json", json, "Print the summary as JSON");
}

void OutputOptions::declare(Options& options, const std::string& path_help) {
  options.section("Output");
  options.value("-o,--output", path, path_help);
  options.flag("--overwrite", overwrite, "Replace an earlier run's files");
  options.choice<Format>("--format", format,
                         {{"csv", Format::csv},
                          {"npy", Format::npy},
                          {"h5", Format::h5},
                          {"parquet", Format::parquet}},
                         "Format of result arrays (default: the input's, or else npy)");
  CommonOptions::declare(options);
}

Summary::Summary(const Invocation& invocation, const CommonOptions& options)
    : options_(options),
      display_(is_first_rank() && !options.quiet ? std::make_unique<ProgressDisplay>(MPI_COMM_WORLD)
                                                 : nullptr) {
  ask_for_ranks(options.jobs, invocation.options);
  const int ranks = comm_.size();
  facts_ = {{key::format_version, run_format_version},
            {"version", version()},
            {key::command, invocation.command},
            {key::options, invocation.options.values()},
            {key::ranks, ranks},
            {"instruction_set", instruction_set()}};
  if (!invocation.petsc_arguments.empty())
    facts_[key::options]["petsc"] = invocation.petsc_arguments;
  lines_ = fmt::format("rowflock {} on {}", invocation.command, counted(ranks, "rank"));
  // Ranks leave start-up at different times, and the first phase should not pay for that.
  MPI_Barrier(MPI_COMM_WORLD);
  watch_ = Stopwatch();
}

void Summary::show(std::string_view label, const std::string& text) {
  lines_ += fmt::format("\n  {:<16}{}", label, text);
}

void Summary::note(const std::string& text) {
  facts_[key::notes].push_back(with_flags(text));
  if (display_) display_->say("rowflock: note: " + with_flags(text));
}

std::string Summary::conclude() {
  facts_["peak_rss_bytes"] = comm_.max(peak_rss_bytes());
  watch_.lap("write");
  // Every phase ends in a collective, so one rank's clock speaks for all.
  Json seconds = {{"read", 0.0}};
  double sum = 0;
  for (const Phase& phase : watch_.phases()) {
    seconds[phase.name] = phase.seconds;
    sum += phase.seconds;
  }
  seconds["total"] = sum;
  facts_[key::seconds] = seconds;
  return dump() + '\n';
}

std::string Summary::dump() const {
  return facts_.dump(2, ' ', false, Json::error_handler_t::replace);
}

void Summary::print() {
  display_.reset();
  const double sum = facts_[key::seconds]["total"];
  std::vector<std::string> long_phases;
  for (const Phase& phase : watch_.phases()) {
    if (phase.seconds > sum / 20)
      long_phases.push_back(fmt::format("{} {:.2g}", phase.name, phase.seconds));
  }
  show("seconds", fmt::format("{:.3g} ({})", sum, fmt::join(long_phases, ", ")));
  if (options_.json) {
    answer(dump());
  } else if (!options_.quiet) {
    answer(lines_);
  }
}

}  // namespace rowflock::cli
