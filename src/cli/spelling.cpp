#include "cli/spelling.hpp"

#include <algorithm>
#include <map>

namespace rowflock::cli {
namespace {

/// The names and values that the command line has other words for.
std::string_view renamed(std::string_view word) {
  static const std::map<std::string_view, std::string_view> words{
      {"n_clusters", "-k"},
      {"n_parts", "-k"},
      {"max_clusters", "--max-k"},
      {"n_nearest", "--nearest"},
      {"n_neighbors", "--neighbors"},
      {"initial_centers", "--init"},
      {"regularization", "--regularize"},
      {"eigen.tol", "--eigen-tol"},
      {"eigen.plain", "--plain"},
      {"every", "--checkpoint-every"},
      {"path", "-o"},
      {"true", "yes"},
      {"true|false", "yes|no"},
      {"automatic", "auto"},
      {"gradient_descent", "gd"},
      {"kmeans_plus_plus", "kmeans++"},
      {"random_walk", "random-walk"}};
  return words.contains(word) ? words.at(word) : word;
}

}  // namespace

std::string with_flags(std::string_view message) {
  return spell_options(message, [](std::string_view name, std::string_view value) {
    if (name == "refine") return std::string("--no-refine");
    std::string flag(renamed(name));
    std::ranges::replace(flag, '_', '-');
    return (flag.starts_with('-') ? "" : "--") + flag + (value.empty() ? "" : " ") +
           std::string(renamed(value));
  });
}

}  // namespace rowflock::cli
