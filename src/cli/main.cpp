#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "cli/abort.hpp"
#include "cli/blas_threads.hpp"
#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/long_run.hpp"
#include "cli/signals.hpp"
#include "cli/spelling.hpp"
#include "cli/terminal.hpp"
#include "launch/launcher.hpp"
#include "launch/mpi_start.hpp"

namespace {

using namespace rowflock;

enum ExitCode { done = 0, machine_failed = 1, bad_input = 2, not_converged = 3, interrupted = 75 };

ExitCode report(const Error& error, ExitCode code) {
  cli::say(stderr, fmt::format("rowflock: error: {}", cli::with_flags(error.what())));
  return code;
}

ExitCode run(std::vector<std::string> words) {
  try {
    if (const char* wanted = std::getenv("ROWFLOCK_INSTRUCTION_SET")) use_instruction_set(wanted);
    std::vector<std::unique_ptr<cli::Command>> commands;
    for (const auto make :
         {cli::kmeans_command, cli::spectral_command, cli::bisect_command, cli::partition_command,
          cli::graph_command, cli::predict_command, cli::score_command, cli::generate_command}) {
      commands.push_back(make());
    }
    cli::dispatch(commands, std::move(words));
    return done;
  } catch (const cli::AlreadyFinished& finished) {
    if (*finished.what() != '\0') cli::say(stderr, fmt::format("rowflock: {}", finished.what()));
    return done;
  } catch (const Interrupted& stop) {
    cli::say(stderr, fmt::format("rowflock: {}; --resume goes on from there", stop.what()));
    return interrupted;
  } catch (const InputError& error) {
    return report(error, bad_input);
  } catch (const ConvergenceError& error) {
    return report(error, not_converged);
  } catch (const Error& error) {
    return report(error, machine_failed);
  }
}

/// Every task would do the whole job, and write over the others.
ExitCode refuse_separate_worlds() {
  if (launch::environment("SLURM_PROCID").value_or("0") == "0") {
    std::fputs(
        "rowflock: error: srun has started tasks that cannot reach each other; pass it this site's "
        "MPI plugin, as in --mpi=pmix (srun --mpi=list shows them), or start with mpirun\n",
        stderr);
  }
  return bad_input;
}

bool only_asks(const std::vector<std::string>& words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"), [](const std::string& word) {
    return word == "--version" || word == "--help" || word == "-h";
  });
}

/// Open MPI 4.1's mpirun can hang if one rank aborts while others are in MPI_Finalize.
void end_mpi() {
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): see cli/abort.hpp
  cli::keep_blas_to_one_thread();
  cli::abort_job_on_lone_failure();
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (launch::lacks_pmi() && !only_asks(words)) return refuse_separate_worlds();
  cli::attach_to_terminal();
  cli::stop_gently_on(SIGUSR1);
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its ulimit then fails as on a full disk
  // The progress display and leases have threads, which make no MPI call.
  launch::start_mpi(MPI_THREAD_FUNNELED);
  try {
    const ExitCode code =
        launch::is_stranded() && !only_asks(words) ? refuse_separate_worlds() : run(words);
    end_mpi();
    return code;
  } catch (const cli::NeedsRanks& ranks) {
    end_mpi();
    return cli::run_on_ranks(ranks.count, words);
  }
}
