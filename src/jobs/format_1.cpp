// Format 1 is a sequence of named parts, each a fixed sequence of unnamed values. The large arrays
// lie in the file in that order, and the tail holds their sizes and all else.

#include "jobs/format_1.hpp"

#include <regex>

#include "k_means/job.hpp"
#include "neighbors/job.hpp"

namespace rowflock::jobs {
namespace {

using k_means::Stage;

/// Format 1 spells options as the command line does.
std::string respelled(std::string facts) {
  constexpr std::array<std::array<const char*, 2>, 14> changes{
      {{"^-k auto up to .*", "-k auto\n"},
       {"^-k ", "--n_clusters "},
       {"^--regularize ", "--regularization "},
       {"^--neighbors ", "--n_neighbors "},
       {"^--eigen-tol .*", ""},  // its vectors are only a start
       {"^--no-refine", "--refine false"},
       {"^--plain", "`eigen.plain`"},
       {"^--weights ", "`weights` "},
       {"^--solver gd", "--solver gradient_descent"},
       {"^--init kmeans\\+\\+", "--init kmeans_plus_plus"},
       {"^--search auto", "--search automatic"},
       {" random-walk", " random_walk"},
       {"^--([a-z]+)-", "--$1_"},
       {"^--(\\S+) (.*)", "`$1 = $2`"}}};
  for (const auto& [old, now] : changes)
    facts = std::regex_replace(facts, std::regex(old, std::regex::multiline), now);
  return facts;
}

class Migration {
 public:
  Migration(std::string_view tail, Index first_offset) : rest_(tail), offset_(first_offset) {}

  Contents run() && {
    while (!rest_.empty()) {
      const std::string part(list(1));
      if (!take_kmeans(part) && !take_graph(part))
        contents_.jobs.push_back({part, respelled(std::string(list(1)))});
    }
    return std::move(contents_);
  }

 private:
  /// A part gives the first stage that can follow it. The job skips those that it does not take.
  bool take_kmeans(const std::string& part) {
    if (part == "trials") {
      next<std::int32_t>();
      scores();
      next<double>();
      fit("kmeans/chosen/");
    } else if (part == "starts") {
      number<std::int32_t>("kmeans/starts");
      fit("kmeans/best/");
    } else if (part == "seeds" || part == "start") {
      matrix(centers);
      set("kmeans/stage", part == "seeds" ? Stage::refine_seeds : Stage::refine_descent);
      if (part == "seeds") fit("kmeans/fit/");
    } else if (part == "plain fit" || part == "unbounded fit") {
      fit("kmeans/fit/");
      go_on(part == "plain fit" ? Stage::refine_fit : Stage::try_bounded_starts,
            "kmeans/fit/centers");
    } else if (part == "refinement") {
      number<Index>("kmeans/trials/depth");
      number<Index>("kmeans/trials/count");
      fit("kmeans/trials/best/");
      contents_.arrays.erase(centers);
    } else if (part == "refined" || part == "bounded start") {
      matrix(centers);
      set("kmeans/stage", part == "refined" ? Stage::solve_again : Stage::solve_bounded);
      if (part == "bounded start") doubles("kmeans/iterate/prices");
    } else if (part == "prices") {
      doubles("kmeans/iterate/prices");
    } else if (part == "iteration") {
      matrix(centers);
      number<std::int32_t>("kmeans/iterate/iterations");
      doubles("kmeans/iterate/loss_curve");
      number<double>("kmeans/iterate/least_shift");
    } else if (part == "minibatch") {
      matrix(centers);
      doubles("kmeans/iterate/recent_masses");
      doubles("kmeans/iterate/loss_curve");
      number<std::int32_t>("kmeans/iterate/iterations");
    } else if (part == "descents") {
      number<std::int32_t>("kmeans/trials/count");
      matrix("kmeans/trials/best/centers");
      number<double>("kmeans/trials/best/inertia");
      doubles("kmeans/trials/best/loss_curve");
      if (contents_.arrays.contains("kmeans/trials/best/centers")) contents_.arrays.erase(centers);
    } else if (part == "descent") {
      set("kmeans/stage", Stage::solve);
      copy("kmeans/trials/best/loss_curve", "kmeans/fit/loss_curve");
      set("kmeans/iterate/iterations", doubles("kmeans/iterate/loss_curve"));
      number<std::uint8_t>("kmeans/iterate/converged");
      matrix(centers);
      matrix("kmeans/iterate/velocity");
      list(sizeof(double));
      large("kmeans/iterate/memberships", "f4", next<Index>());
    } else {
      return false;
    }
    return true;
  }

  /// Vectors, finished or not, become the eigensolver's start: they may be of a regularized
  /// operator, or meet a looser tolerance than today's.
  bool take_graph(const std::string& part) {
    if (part == "graph") {
      set("search/stage", neighbors::Stage::done);
      if (const auto recall = next<double>(); recall >= 0) set("search/recall", recall);
      large("search/neighbors", "i8", next<Index>());
      large("graph/row_lengths", "i8");
      large("graph/columns", "i8");
      large("graph/weights", "f8");
      if (next<std::uint8_t>() != 0) large("graph/first_copies", "i8");
    } else if (part == "regularization") {
      bytes(sizeof(double) + sizeof(bool));
    } else if (part == "block iteration" || part == "eigenvectors") {
      if (part == "block iteration") next<std::int32_t>();
      list(sizeof(double));
      list(sizeof(double));
      if (part == "eigenvectors") {
        list(1);
        bytes(sizeof(double) + 3 * sizeof(Index));
        list(sizeof(double));
      }
      large("eigensolver/vectors", "f8", next<Index>());
    } else {
      return false;
    }
    return true;
  }

  void fit(const std::string& group) {
    matrix(group + "centers");
    doubles(group + "masses");
    number<double>(group + "inertia");
    number<std::int32_t>(group + "iterations");
    number<std::uint8_t>(group + "converged");
    doubles(group + "loss_curve");
    if (next<std::uint8_t>() != 0) large(group + "labels", "i4");
    if (next<std::uint8_t>() != 0) large(group + "costs", "f8");
    large(group + "memberships", "f4", next<Index>());
  }

  void scores() {
    std::array<std::string, 3> columns;
    for (auto count = next<Index>(); count > 0; --count) {
      columns[0] += bytes(sizeof(double)).substr(0, sizeof(Label));
      for (const int j : {1, 2}) columns[j] += bytes(sizeof(double));
    }
    contents_.add("kmeans/scores/k", "i4", {}, as_bytes(std::span(columns[0])));
    contents_.add("kmeans/scores/inertia", "f8", {}, as_bytes(std::span(columns[1])));
    contents_.add("kmeans/scores/silhouette", "f8", {}, as_bytes(std::span(columns[2])));
  }

  void go_on(Stage stage, const std::string& from_centers) {
    set("kmeans/stage", stage);
    copy(from_centers, centers);
  }

  void copy(const std::string& from, const std::string& to) {
    if (contents_.arrays.contains(from)) contents_.arrays[to] = contents_.arrays[from];
  }

  template <class T>
  void set(const std::string& name, T value) {
    const auto wide = static_cast<Wide<T>>(value);
    contents_.add(name, type_name<Wide<T>>(), {}, as_bytes(std::span(&wide, 1)));
  }

  template <class T>
  void number(const std::string& name) {
    set(name, next<T>());
  }

  /// Returns how many there are.
  Index doubles(const std::string& name, std::optional<Index> columns = {}) {
    const std::string_view values = list(sizeof(double));
    contents_.add(name, "f8", columns, as_bytes(std::span(values)));
    return std::ssize(values) / Index{sizeof(double)};
  }

  void matrix(const std::string& name) { doubles(name, next<std::array<Index, 2>>()[1]); }

  void large(const std::string& name, const std::string& type, std::optional<Index> columns = {}) {
    const auto [size, checksum] = next<std::array<std::uint64_t, 2>>();
    if (size > 0)
      contents_.arrays[name] = {type, columns, static_cast<Index>(offset_),
                                static_cast<Index>(size), checksum};
    offset_ += size;
  }

  std::string_view bytes(std::size_t count) {
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  std::string_view list(std::size_t entry_bytes) {
    return bytes(next<std::uint64_t>() * entry_bytes);
  }

  template <class T>
  T next() {
    return load<T>(as_bytes(std::span(bytes(sizeof(T)))).data(), std::endian::native);
  }

  static constexpr const char* centers = "kmeans/iterate/centers";

  std::string_view rest_;
  std::uint64_t offset_;
  Contents contents_;
};

}  // namespace

Contents migrate_format_1(std::string_view tail, Index first_offset) {
  return Migration(tail, first_offset).run();
}

}  // namespace rowflock::jobs
