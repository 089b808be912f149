#include <dlfcn.h>
#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/long_run.hpp"
#include "cli/terminal.hpp"

namespace {

using namespace rowflock;

enum ExitCode { done = 0, machine_failed = 1, bad_input = 2, not_converged = 3, interrupted = 75 };

ExitCode report(const Error& error, ExitCode code) {
  cli::say(stderr, fmt::format("rowflock: error: {}", error.what()));
  return code;
}

ExitCode run(std::vector<std::string> words) {
  try {
    if (const char* wanted = std::getenv("ROWFLOCK_INSTRUCTION_SET")) use_instruction_set(wanted);
    std::vector<std::unique_ptr<cli::Command>> commands;
    for (const auto make :
         {cli::kmeans_command, cli::spectral_command, cli::bisect_command, cli::graph_command,
          cli::predict_command, cli::score_command, cli::generate_command}) {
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
  const char* task = std::getenv("SLURM_PROCID");
  if (task == nullptr || std::string_view(task) == "0") {
    std::fputs(
        "rowflock: error: srun has started tasks that cannot reach each other; pass --mpi=pmix to "
        "srun, or start with mpirun\n",
        stderr);
  }
  return bad_input;
}

/// Ranks already fill the cores. Other BLAS libraries start no threads unless told to.
void use_one_blas_thread() {
  using SetThreads = void (*)(int);
  if (void* set = dlsym(RTLD_DEFAULT, "openblas_set_num_threads"))
    reinterpret_cast<SetThreads>(set)(1);
}

/// For a failure that the other ranks may know nothing of. It runs before the stack unwinds:
/// destructors that communicate would wait for those ranks for ever.
[[noreturn]] void abort_job() {
  try {
    if (const std::exception_ptr failure = std::current_exception())
      std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    std::fputs("rowflock: error: out of memory; spread the job over more nodes\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rowflock: error: %s\n", error.what());
  }
  MPI_Abort(MPI_COMM_WORLD, machine_failed);
  std::_Exit(machine_failed);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): see abort_job
  if (cli::lacks_pmi()) return refuse_separate_worlds();
  cli::stop_gently_on(SIGUSR1);
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its ulimit then fails as on a full disk
  use_one_blas_thread();
  cli::shorten_startup();
  int threading = 0;  // the progress display has a thread, which makes no MPI call
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  std::set_terminate(abort_job);
  const ExitCode code =
      cli::is_stranded() ? refuse_separate_worlds() : run({argv + 1, argv + argc});
  MPI_Finalize();
  return code;
}
