#include "cli/long_run.hpp"

#include <fmt/format.h>

#include <csignal>
#include <set>

#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "io/readers.hpp"
#include "jobs/identity.hpp"
#include "report/summary_keys.hpp"
#include "report/whole_run.hpp"
#include "storage/checksum.hpp"

namespace rowflock::cli {
namespace {

bool expects_to_stop(const CheckpointOptions& options) {
  return options.resume || options.every || options.time_limit;
}

const LongRunOptions& checked(const LongRunOptions& options) {
  if (options.checkpoints.resume && options.path.empty()) throw InputError("--resume needs -o");
  for (const int signal : {SIGTERM, SIGINT}) {
    if (expects_to_stop(options.checkpoints)) stop_gently_on(signal);
  }
  return options;  // NOLINT(bugprone-return-const-ref-from-parameter): the command owns them
}

CheckpointOptions in_folder(CheckpointOptions options, const RunFolder& folder, double waited) {
  options.file = folder.checkpoint();
  options.stop_requested = stop_requested;
  options.before_saving = [&folder] { folder.check_held(); };
  if (options.time_limit > 0) options.time_limit = std::max(0.0, *options.time_limit - waited);
  return options;
}

}  // namespace

void LongRunOptions::declare(Options& options) {
  OutputOptions::declare(options);
  options.section("Long jobs (SIGUSR1 also saves and stops, with the exit code 75)");
  options.value("--checkpoint-every", checkpoints.every, "Seconds between checkpoints");
  options.value("--time-limit", checkpoints.time_limit, "Save and stop before this many seconds");
  options.flag("--resume", checkpoints.resume, "Go on from the checkpoint in -o, if there is one");
}

LongRun::LongRun(const Invocation& invocation, const LongRunOptions& options)
    : Run(invocation, checked(options), options.checkpoints.resume),
      given_(invocation.options),
      options_(options),
      checkpoints_(MPI_COMM_WORLD,
                   in_folder(options.checkpoints, folder(), watch().phases().back().seconds)) {
  if (folder().resumes()) (*this)["resumed"] = true;
}

void LongRun::stop_if_finished(const Input& input,
                               std::initializer_list<std::span<const double>> further) {
  if (!expects_to_stop(options_.checkpoints)) return;
  const auto* graph = std::get_if<Graph>(&input.data);
  std::string print = graph != nullptr ? jobs::fingerprint(comm(), *graph)
                                       : jobs::fingerprint(comm(), input.rows());
  print += rows_fingerprint();
  for (const auto values : further)
    print += fmt::format("{:08x}", checksum(comm(), as_bytes(values)));
  (*this)[key::fingerprint] = print;
  watch().lap("fingerprint");

  const std::string& text = folder().finished_summary();
  if (text.empty()) return;
  const std::string path = folder().path().string();
  const std::string differs = difference(Json::parse(text, nullptr, false));
  if (differs.empty()) {
    if (options_.json) answer(text);
    throw AlreadyFinished(options_.quiet ? "" : path + " holds this run, finished");
  }
  if (!options_.overwrite)
    refuse("{} holds a finished run with {}; pass --overwrite to replace it", path, differs);
}

bool LongRun::files_changed() {
  std::error_code no_such_file;
  const auto finished =
      std::filesystem::last_write_time(folder().path() / summary_name, no_such_file);
  bool changed = false;
  for (const char* entry : {"input", "weights", "init"}) {
    for (const Json& path : (*this)[key::options].value(entry, Json())) {
      const std::string file = io::FileKind(path.get<std::string>()).file;
      changed = changed || std::filesystem::last_write_time(file, no_such_file) > finished;
    }
  }
  return comm().any(changed);
}

std::string LongRun::difference(const Json& finished) {
  if (!finished.is_object() || !finished.contains(key::options)) return "a damaged summary";
  for (const char* entry : {key::command, key::n, key::fingerprint}) {
    if (finished.value(entry, (*this)[entry]) != (*this)[entry])
      return entry == std::string(key::command) ? "another command" : "other data";
  }
  std::set<std::string> harmless{"output",           "overwrite",  "quiet",  "json",   "config",
                                 "checkpoint_every", "time_limit", "resume", "memory", "jobs"};
  if (finished.contains(key::fingerprint)) {
    harmless.insert({"input", "weights"});
  } else if (files_changed()) {
    return "older data";
  }
  const Json& then = finished[key::options];
  // Eigenvectors with more digits than the default asks for are as good.
  if (const Json& tol = (*this)[key::options].value("eigen_tol", Json());
      tol.is_number() && !given_.given("--eigen-tol") && then.value("eigen_tol", tol) <= tol)
    harmless.insert("eigen_tol");
  for (const auto& option : (*this)[key::options].items()) {
    std::string name = (option.key().size() > 1 ? "--" : "-") + option.key();
    std::ranges::replace(name, '_', '-');
    const bool same =
        then.contains(option.key()) ? then[option.key()] == option.value() : !given_.given(name);
    if (!same && !harmless.contains(option.key()))
      return "another " + (name == "--input" ? "input" : name);
  }
  return "";
}

}  // namespace rowflock::cli
