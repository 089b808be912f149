#include "cli/blas_threads.hpp"

#include <dlfcn.h>
#include <sched.h>

namespace rowflock::cli {
namespace {

cpu_set_t given_cores;
bool confined = false;

void confine_to_one_core(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof(given_cores), &given_cores) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(here, &one);
  confined = sched_setaffinity(0, sizeof(one), &one) == 0;
}

// The loader runs this before any library's constructor. Setting OPENBLAS_NUM_THREADS there would
// be lost, since the C library has yet to set up its environment.
[[gnu::used, gnu::section(".preinit_array")]] const auto before_libraries = &confine_to_one_core;

}  // namespace

void keep_blas_to_one_thread() {
  if (confined) sched_setaffinity(0, sizeof(given_cores), &given_cores);
  // An OpenMP build starts its threads later.
  using SetThreads = void (*)(int);
  if (void* set = dlsym(RTLD_DEFAULT, "openblas_set_num_threads"))
    reinterpret_cast<SetThreads>(set)(1);
}

}  // namespace rowflock::cli
