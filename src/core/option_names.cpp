#include <fmt/format.h>

#include "rowflock/error.hpp"

namespace rowflock {

std::string spell_options(
    std::string_view message,
    const std::function<std::string(std::string_view, std::string_view)>& spell) {
  // Only these are options. Any other backtick belongs to the user's own text.
  constexpr std::string_view names =
      " affinity as balance columns comments decimal delimiter eigen.plain eigen.tol every header "
      "id_column init initial_centers laplacian match max_clusters max_iter max_size memory metric "
      "min_size missing n_clusters n_init n_nearest n_neighbors n_parts overwrite path refine "
      "regularization resume "
      "search seed solver split symmetrize time_limit tol transpose vertex_names "
      "weights ";
  std::string spelled;
  while (!message.empty()) {
    const std::size_t end = message.front() == '`' ? message.find('`', 1) : std::string_view::npos;
    const std::string_view quoted = end == std::string_view::npos ? "" : message.substr(1, end - 1);
    const std::string_view name = quoted.substr(0, quoted.find(" = "));
    const bool is_option =
        !name.empty() && names.find(fmt::format(" {} ", name)) != std::string_view::npos;
    spelled += is_option ? spell(name, quoted.substr(std::min(name.size() + 3, quoted.size())))
                         : std::string(1, message.front());
    message.remove_prefix(is_option ? end + 1 : 1);
  }
  return spelled;
}

}  // namespace rowflock
