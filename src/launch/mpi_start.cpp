#include "launch/mpi_start.hpp"

#include <mpi.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "launch/launcher.hpp"

namespace rowflock::launch {
namespace {

/// Open MPI's parameter files, the strongest first, separated by commas.
std::string parameter_files() {
  for (const char* name : {"OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_param_files"}) {
    if (const auto files = environment(name)) return *files;
  }
  const auto prefix = environment("OPAL_PREFIX");
  const std::string site =
      environment("OPAL_SYSCONFDIR").value_or(prefix ? *prefix + "/etc" : ROWFLOCK_MPI_SYSCONFDIR);
  return environment("HOME").value_or("") + "/.openmpi/mca-params.conf," + site +
         "/openmpi-mca-params.conf";
}

/// The environment is the only way to give Open MPI a default, and it beats the files. Open MPI
/// cannot be asked what they hold without the very search that is to be avoided.
class Parameters {
 public:
  Parameters() {
    std::istringstream paths(parameter_files());
    for (std::string path; std::getline(paths, path, ',');) {
      std::map<std::string, std::string> own;
      std::ifstream file(path);
      for (std::string line; std::getline(file, line);) {
        std::erase_if(line, [](char c) { return c == ' ' || c == '\t' || c == '"'; });
        if (const std::size_t equals = line.find('='); equals != std::string::npos)
          own[line.substr(0, equals)] = line.substr(equals + 1);
      }
      in_files_.merge(own);
    }
  }

  std::string operator[](const std::string& name) const {
    const auto found = in_files_.find(name);
    return environment("OMPI_MCA_" + name).value_or(found != in_files_.end() ? found->second : "");
  }

  /// Whether the choice of components is left to Open MPI, or only rules out others than `wanted`.
  bool leaves_open(const std::string& framework, const std::string& wanted) const {
    const std::string choice = (*this)[framework];
    return choice.empty() || (choice.starts_with('^') && choice.find(wanted) == std::string::npos);
  }

  void set_default(const std::string& name, const char* value) const {
    if ((*this)[name].empty()) setenv(("OMPI_MCA_" + name).c_str(), value, 0);
  }

 private:
  std::map<std::string, std::string> in_files_;
};

void shorten_startup() {
  const auto ranks = environment("OMPI_COMM_WORLD_SIZE");
  const bool alone = !ranks && !has_pmi();
  if (!alone && (!ranks || ranks != environment("OMPI_COMM_WORLD_LOCAL_SIZE"))) return;
  const Parameters given;
  // These name further files, from mpirun's --tune and --am.
  if (!(given["mca_base_envar_file_prefix"] + given["mca_base_param_file_prefix"]).empty()) return;
  if (given.leaves_open("pml", "ob1") && given.leaves_open("btl", "self") &&
      given.leaves_open("btl", "vader") && given.leaves_open("mtl", "any")) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    given.set_default("btl", "^openib,ofi,uct,usnic");
  }
  if (!alone) return;
  given.set_default("ess_singleton_isolated", "1");
  // Isolated processes would all make, and remove, the same session folder.
  if (given["ess_singleton_isolated"] == "1") given.set_default("orte_create_session_dirs", "0");
}

/// Changes only what differs, since other threads may be reading the rest.
void set_environment(const std::vector<std::string>& wanted) {
  for (const std::string& entry : whole_environment()) {
    if (!std::ranges::contains(wanted, entry)) unsetenv(entry.substr(0, entry.find('=')).c_str());
  }
  for (const std::string& entry : wanted) {
    if (const std::size_t equals = entry.find('='); equals != std::string::npos)
      setenv(entry.substr(0, equals).c_str(), entry.c_str() + equals + 1, 0);
  }
}

}  // namespace

void start_mpi(int threading) {
  const bool is_alone = !is_launched();
  const std::vector<std::string> before = whole_environment();
  // Open MPI would look for the step's other tasks, which are not running this program.
  if (is_alone) set_environment(environment_without_job());
  shorten_startup();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, threading, &provided);
  if (is_alone) set_environment(before);
}

}  // namespace rowflock::launch
