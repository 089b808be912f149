// rowflock._core: one function that carries a call to the library, in this process or in others.

#include <dlfcn.h>
#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <atomic>
#include <chrono>

#include "calls/perform.hpp"
#include "calls/threads.hpp"
#include "calls/workers.hpp"
#include "calls/workload.hpp"
#include "core/progress_text.hpp"
#include "launch/launcher.hpp"
#include "launch/local_ranks.hpp"
#include "launch/mpi_start.hpp"
#include "rowflock/version.hpp"

namespace rowflock::python {
namespace {

namespace nb = nanobind;
using calls::Array;
using calls::Message;
using Given = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Returned = nb::ndarray<nb::numpy>;
using Code = nb::dlpack::dtype_code;

const std::map<char, Code> codes{{'f', Code::Float}, {'i', Code::Int}, {'u', Code::UInt}};

Array borrowed(const Given& given) {
  const auto kind = std::ranges::find(codes, Code{given.dtype().code},
                                      [](const auto& entry) { return entry.second; });
  if (kind == codes.end() || given.ndim() < 1 || given.ndim() > 2)
    refuse("an array must hold numbers along one or two axes");
  return {fmt::format("{}{}", kind->first, given.itemsize()), static_cast<Index>(given.shape(0)),
          given.ndim() == 2 ? std::optional<Index>(given.shape(1)) : std::nullopt, given.data()};
}

Returned handed_over(const Array& array) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule owner(new Owner(array.owner),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const std::array<std::size_t, 2> shape{static_cast<std::size_t>(array.rows),
                                         static_cast<std::size_t>(array.cols.value_or(1))};
  const nb::dlpack::dtype type{std::to_underlying(codes.at(array.type[0])),
                               static_cast<std::uint8_t>(8 * (array.type[1] - '0')), 1};
  return {const_cast<void*>(array.data), array.cols ? 2U : 1U, shape.data(), owner, nullptr, type};
}

std::string with_python_names(std::string_view message) {
  // These two hints are of options for files.
  message = message.substr(0, std::min(message.find("; `missing"), message.find("; `symmetrize")));
  return spell_options(message, [](std::string_view name, std::string_view value) {
    static const std::map<std::string_view, std::string> renamed{{"eigen.tol", "eigen_tol"},
                                                                 {"initial_centers", "init"},
                                                                 {"weights", "sample_weight"},
                                                                 {"seed", "random_state"}};
    return (renamed.contains(name) ? renamed.at(name) : std::string(name)) +
           (value.empty() ? "" : fmt::format("='{}'", value));
  });
}

/// The library's sums are too small to share among threads. NumPy may be using the same BLAS, so
/// its setting comes back.
class OneBlasThread {
 public:
  OneBlasThread() {
    if (set_ != nullptr) set_(1);
  }
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;
  ~OneBlasThread() {
    if (set_ != nullptr) set_(before_);
  }

 private:
  void (*set_)(int) = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT,
                                                            "openblas_set_num_threads"));
  int before_ = set_ != nullptr
                    ? reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"))()
                    : 1;
};

bool has_started_mpi = false;
std::optional<calls::Workers> workers;

bool mpi_is_started() {
  int is_started = 0;
  MPI_Initialized(&is_started);
  return is_started != 0;
}

bool mpi_has_ended() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

void start_mpi() {
  if (mpi_has_ended()) throw SystemError("MPI has been finalized in this process");
  if (mpi_is_started()) return;
  // That is what mpi4py would ask for, if it is imported later.
  launch::start_mpi(MPI_THREAD_MULTIPLE);
  has_started_mpi = true;
}

void shut_down() {
  workers.reset();
  if (has_started_mpi && !mpi_has_ended()) MPI_Finalize();
}

/// One call, which another thread may cancel. Only one may run at a time.
class Call {
 public:
  using Show = std::function<void(const std::string&)>;

  Call(const std::string& fields, std::map<std::string, Given> arrays, Show show)
      : arrays_(std::move(arrays)), show_(std::move(show)) {
    request_.fields = calls::Json::parse(fields);
    for (const auto& [name, given] : arrays_) request_.arrays[name] = borrowed(given);
  }

  void cancel() { is_cancelled_ = true; }

  /// `handle` is a communicator's number in Fortran.
  Message on_communicator(int handle) { return here(MPI_Comm_f2c(handle)); }

  Message on_this_machine(const std::string& worker, int ranks) {
    // To start MPI under a launcher would be to wait for its other processes.
    const bool may_work_here = mpi_is_started() || !launch::is_launched();
    if (may_work_here && (ranks == 1 || !calls::is_worth_ranks(request_)))
      return here(MPI_COMM_SELF, ranks);
    if (!workers || !workers->are_ready(ranks)) workers.emplace(worker, ranks, listener(true));
    try {
      return workers->perform(request_, listener(true));
    } catch (...) {
      if (!workers->are_ready(ranks)) workers.reset();
      throw;
    }
  }

  Message in_helper(const std::string& worker) {
    return calls::Workers(worker, 1, listener(true)).perform(request_, listener(true));
  }

 private:
  Message here(MPI_Comm comm, int threads = 1) {
    start_mpi();
    const OneBlasThread one_thread;
    const ProgressListener listening(comm, listener(false));
    cancel_flag = comm == MPI_COMM_SELF ? &is_cancelled_ : nullptr;
    const std::shared_ptr<void> at_the_end(nullptr,
                                           [](void* /*nothing*/) { cancel_flag = nullptr; });
    return threads > 1 ? calls::perform_on_threads(request_, threads)
                       : calls::perform(comm, request_);
  }

  ProgressListener::Listen listener(bool may_give_up) {
    return [this, may_give_up](const Progress& progress) {
      if (may_give_up && is_cancelled_) throw_cancelled();
      const auto now = std::chrono::steady_clock::now();
      if (!show_ || now < next_shown_) return;
      next_shown_ = now + std::chrono::milliseconds(500);
      show_(progress_text(progress, false));
    };
  }

  std::map<std::string, Given> arrays_;
  Message request_;
  Show show_;
  std::chrono::steady_clock::time_point next_shown_;
  std::atomic<bool> is_cancelled_ = false;
};

/// A method of Call that runs without the GIL, and whose result is Python's.
template <class... Arguments>
auto released(Message (Call::*method)(Arguments...)) {
  return [method](Call& call, Arguments... arguments) {
    Message result;
    {
      const nb::gil_scoped_release unlocked;
      result = (call.*method)(arguments...);
    }
    std::map<std::string, Returned> arrays;
    for (const auto& [name, array] : result.arrays) arrays[name] = handed_over(array);
    return std::pair(result.fields.dump(), arrays);
  };
}

template <class Kind>
void define_error(nb::module_& module, const char* name, PyObject* base) {
  PyObject* const type =
      PyErr_NewException(fmt::format("rowflock.{}", name).c_str(), base, nullptr);
  module.attr(name) = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Kind& error) {
          PyErr_Format(static_cast<PyObject*>(python_type), "%s",
                       with_python_names(error.what()).c_str());
        }
      },
      type);
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

void define(nb::module_& module) {
  define_error<InputError>(module, "InputError", PyExc_ValueError);
  define_error<ConvergenceError>(module, "ConvergenceError", PyExc_RuntimeError);
  define_error<SystemError>(module, "MachineError", PyExc_OSError);
  module.attr("version") = std::string(version());
  module.def("available_cores", launch::available_cores);
  module.def("mpi_is_started", mpi_is_started);
  module.def("mpi_version", mpi_version);
  module.def("shut_down", shut_down);
  nb::class_<Call>(module, "Call")
      .def(nb::init<const std::string&, std::map<std::string, Given>, Call::Show>(),
           nb::arg("fields"), nb::arg("arrays"), nb::arg("show").none())
      .def("cancel", &Call::cancel)
      .def("on_communicator", released(&Call::on_communicator))
      .def("on_this_machine", released(&Call::on_this_machine))
      .def("in_helper", released(&Call::in_helper));
}

}  // namespace
}  // namespace rowflock::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  rowflock::python::define(module);
}
