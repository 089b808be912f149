#include "eigen/petsc.hpp"

#include <cstdlib>
#include <optional>
#include <stdexcept>

namespace rowflock::eigen {
namespace {

std::string& last_error() {
  static std::string message;
  return message;
}

std::exception_ptr& held_exception() {
  static std::exception_ptr exception;
  return exception;
}

PetscErrorCode remember_error(MPI_Comm /*comm*/, int /*line*/, const char* /*function*/,
                              const char* /*file*/, PetscErrorCode code, PetscErrorType type,
                              const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL && message != nullptr) last_error() = message;
  return code;
}

/// Takes a variable out of the environment for a while. PETSc has no switch to pass over options
/// that are meant for other programs.
class HiddenVariable {
 public:
  explicit HiddenVariable(const char* name) : name_(name) {
    if (const char* value = std::getenv(name)) {
      value_ = value;
      unsetenv(name);
    }
  }
  HiddenVariable(const HiddenVariable&) = delete;
  HiddenVariable& operator=(const HiddenVariable&) = delete;
  ~HiddenVariable() {
    if (value_) setenv(name_, value_->c_str(), 1);
  }

 private:
  const char* name_;
  std::optional<std::string> value_;
};

}  // namespace

PetscErrorCode calling_back(const std::function<void()>& work) noexcept {
  try {
    work();
    return PetscErrorCode{};
  } catch (...) {
    held_exception() = std::current_exception();
    return PETSC_ERR_USER;
  }
}

void check(PetscErrorCode code) {
  if (code == 0) return;
  if (held_exception()) std::rethrow_exception(std::exchange(held_exception(), nullptr));
  if (code == PETSC_ERR_MEM) throw std::bad_alloc();
  throw std::runtime_error(fmt::format("PETSc error {}: {}", static_cast<int>(code), last_error()));
}

Session::Session(const Comm& comm, std::vector<std::string> arguments)
    : words_(std::move(arguments)), previous_world_(PETSC_COMM_WORLD) {
  words_.insert(words_.begin(), {"rowflock", "-no_signal_handler", "-skip_petscrc"});
  for (std::string& word : words_) argv_.push_back(word.data());
  argv_.push_back(nullptr);
  int argc = static_cast<int>(words_.size());
  char** argv = argv_.data();

  PetscBool petsc_running = PETSC_FALSE;
  PetscBool slepc_running = PETSC_FALSE;
  check(PetscInitialized(&petsc_running));
  check(SlepcInitialized(&slepc_running));
  if (petsc_running == PETSC_FALSE) PETSC_COMM_WORLD = comm.raw();
  if (slepc_running == PETSC_FALSE) {
    const HiddenVariable options("PETSC_OPTIONS");
    const HiddenVariable yaml("PETSC_OPTIONS_YAML");
    check(SlepcInitialize(&argc, &argv, nullptr, nullptr));
    started_slepc_ = true;
  }
  if (petsc_running == PETSC_TRUE) {
    check(PetscOptionsCreate(&options_));
    check(PetscOptionsInsertArgs(options_, argc - 1, argv + 1));
    check(PetscOptionsPush(options_));
  }
  check(PetscPushErrorHandler(remember_error, nullptr));
}

Session::~Session() {
  if (is_failing_alone()) return;
  static_cast<void>(PetscPopErrorHandler());
  if (options_ != nullptr) {
    static_cast<void>(PetscOptionsPop());
    static_cast<void>(PetscOptionsDestroy(&options_));
  }
  if (started_slepc_) static_cast<void>(SlepcFinalize());
  PETSC_COMM_WORLD = previous_world_;
}

}  // namespace rowflock::eigen
