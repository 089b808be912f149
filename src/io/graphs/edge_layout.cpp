#include "io/graphs/edge_layout.hpp"

#include <fmt/ranges.h>

#include "io/column_choice.hpp"
#include "io/text/header.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

using Names = std::vector<std::string>;
using Words = std::initializer_list<std::string_view>;
using Ends = std::pair<std::size_t, std::size_t>;

/// Titles and the header stand within this many records of the top.
constexpr std::ptrdiff_t top_records = 10;

/// The first of the `words` that a name is, whatever its case and punctuation.
std::optional<std::size_t> find_name(const Names& names, Words words) {
  for (const std::string_view word : words) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      std::string plain = lower_case(names[j]);
      std::erase_if(plain, [](char c) {
        return std::string_view(" _-.:#%").find(c) != std::string_view::npos;
      });
      if (plain == word) return j;
    }
  }
  return std::nullopt;
}

std::optional<Ends> find_ends(const Names& names) {
  const auto source =
      find_name(names, {"source", "src", "from", "sourceid", "sourcenode", "fromnodeid", "fromnode",
                        "fromid", "startid", "node1", "vertex1", "id1", "origin", "u"});
  const auto target =
      find_name(names, {"target", "dst", "dest", "destination", "to", "targetid", "targetnode",
                        "tonodeid", "tonode", "toid", "endid", "node2", "vertex2", "id2", "v"});
  return source && target ? std::optional(Ends(*source, *target)) : std::nullopt;
}

Names names_in(const Record& record) {
  Names names(record.cells.size());
  std::ranges::transform(record.cells, names.begin(), cell_text);
  return names;
}

/// Text that would not come back as it is from an integer: a word, 007, or a number beyond 2⁶³.
bool is_vertex_name(std::string_view cell) {
  const bool only_digits = cell.find_first_not_of("0123456789") == std::string_view::npos;
  return !cell.empty() &&
         (only_digits ? (cell[0] == '0' && cell.size() > 1) || !to_integer(cell)
                      : !to_number(cell) || std::isalpha(static_cast<unsigned char>(cell[0])) != 0);
}

class EdgeSample {
 public:
  EdgeSample(const Source& source, const TextFile& file, const TableSample& sample)
      : source_(source), options_(source.options), file_(file) {
    layout_.delimiter = find_delimiter(sample, RowsHold::any_text, options_).delimiter;
    all_ = sample.records(layout_.delimiter);
    rows_ = typical_records(all_, options_.comments);
    std::erase_if(rows_, [](const Record& row) { return row.is_bare(); });
  }

  EdgeLayout lay_out() && {
    take_header();
    if (rows_.empty()) refuse("{} holds no edges", source_.path);
    if (!options_.columns.empty()) {
      take_chosen_columns();
    } else if (!names_.empty()) {
      take_named_columns();
    }
    layout_.has_vertex_names = options_.vertex_names || has_vertex_names(rows_.begin());
    if (layout_.has_vertex_names && !options_.header) note_doubt();
    Roles roles(layout_.weight.value_or(0) + 1, Role::unused);
    if (layout_.weight) roles.back() = Role::number;
    layout_.style =
        find_number_style(file_, rows_, layout_.body, roles, layout_.delimiter, options_.decimal);
    return std::move(layout_);
  }

 private:
  /// One word among integers is a damaged row, not a name.
  bool has_vertex_names(Records::const_iterator from) const {
    Index named = 0;
    Index rows = 0;
    for (auto row = from; row != rows_.end(); ++row) {
      if (row->cells.size() <= std::max(layout_.source, layout_.target) ||
          (row->marked_as_comment && !rows_[0].marked_as_comment))
        continue;
      ++rows;
      named +=
          is_vertex_name(row->cells[layout_.source]) || is_vertex_name(row->cells[layout_.target])
              ? 1
              : 0;
    }
    return named > 0 && (named == rows || (named > 1 && 10 * named >= rows));
  }

  bool is_known_header(const Record& row) const {
    const Names names = names_in(row);
    const auto is_there = [&](const std::string& name) {
      return !is_number(name) && std::ranges::count(names, name) > 0;
    };
    if (row.count(CellKind::number) > 0 || row.count(CellKind::word) < 2) return false;
    // pandas and R put the row's number first.
    return find_ends(names) || std::ranges::any_of(options_.columns, is_there) ||
           (names.size() > 2 && (names[0].empty() || names_ids(names[0])));
  }

  /// The record after the titles and the header, if they can be told without known names.
  Records::const_iterator first_edge() const {
    const auto has_id = [](const Record& row) {
      return row.cells.size() > 1 &&
             (row.kinds[0] == CellKind::number || row.kinds[1] == CellKind::number);
    };
    const auto is_pair = [](const Record& row) {
      return row.cells.size() > 1 && !row.cells[1].empty();
    };
    const auto integers = std::find_if(rows_.begin(), rows_.end(), has_id);
    const auto recurs = [&](const Record& top) {
      return is_pair(top) &&
             std::any_of(&top + 1, rows_.data() + rows_.size(), [&](const Record& row) {
               return std::ranges::find_first_of(
                          row.cells.begin(),
                          row.cells.begin() + std::min<Index>(2, std::ssize(row.cells)),
                          top.cells.begin(), top.cells.begin() + 2) <
                      row.cells.begin() + std::min<Index>(2, std::ssize(row.cells));
             });
    };
    if (integers != rows_.end() && integers - rows_.begin() <= top_records &&
        !options_.vertex_names && !has_vertex_names(integers) &&
        std::none_of(rows_.begin(), integers, recurs))
      return integers;
    const std::size_t width = std::max<std::size_t>(rows_.back().cells.size(), 3);
    const auto first = std::find_if(rows_.begin(), rows_.end(), [&](const Record& row) {
      return is_pair(row) && row.cells.size() <= width;
    });
    const bool words_above_numbers =
        rows_.end() - first > 1 && first->count(CellKind::number) == 0 && first->cells.size() > 2 &&
        first[1].count(CellKind::number) > 0;
    return words_above_numbers ? first + 1 : first;
  }

  /// Leaves the edges in `rows_`.
  void take_header() {
    if (rows_.empty()) return;
    const auto top = rows_.cbegin() + std::min(top_records, std::ssize(rows_));
    auto first = first_edge();
    const auto known =
        std::find_if(rows_.cbegin(), std::min(top, first + (first != rows_.end() ? 1 : 0)),
                     [&](const Record& row) { return is_known_header(row); });
    if (known < top && known <= first && is_known_header(*known)) first = known + 1;
    if (first == rows_.end()) return rows_.clear();
    layout_.has_header = first != rows_.begin() && (first[-1].cells.size() >= first->cells.size() ||
                                                    is_known_header(first[-1]));
    const Names commented =
        commented_names(all_, first->start, layout_.delimiter, first->cells.size());
    if (options_.header == false && layout_.has_header) {
      --first;
      layout_.has_header = false;
    } else if (options_.header == true && !layout_.has_header && !find_ends(commented)) {
      ++first;
      layout_.has_header = true;
    }
    if (layout_.has_header) {
      names_ = names_in(first[-1]);
    } else if (options_.header != false && find_ends(commented)) {
      names_ = commented;
    }
    // Lines with # at the top are the parser's to judge: they may be edges between hashtags.
    layout_.body = first == rows_.begin() && names_.empty() ? file_.start()
                   : first == rows_.begin()                 ? first->start
                                                            : first[-1].next;
    rows_.erase(rows_.begin(), first);
    // R leaves its column of row names out of the header.
    if (!names_.empty() && !rows_.empty() && names_.size() + 1 == rows_[0].cells.size() &&
        rows_[0].text.starts_with('"'))
      names_.emplace(names_.begin());
  }

  void take_chosen_columns() {
    layout_.width = std::max(names_.size(), rows_[0].cells.size());
    if (!names_.empty()) names_.resize(*layout_.width);
    const auto chosen =
        choose_columns(source_, names_, {static_cast<Index>(*layout_.width)}).features;
    if (chosen.size() < 2 || chosen.size() > 3)
      refuse("for an edge list, --columns takes the source, the target and perhaps the weight");
    std::tie(layout_.source, layout_.target) = Ends(chosen[0], chosen[1]);
    layout_.weight = chosen.size() == 3 ? std::optional<std::size_t>(chosen[2]) : std::nullopt;
  }

  void take_named_columns() {
    const std::size_t first =
        names_.size() > 2 && (names_[0].empty() || names_ids(names_[0])) ? 1 : 0;
    const std::optional<Ends> ends = find_ends(names_);
    if (!ends && find_name(names_, {"weight"}) <= first + 1 && find_name(names_, {"weight"}))
      refuse_columns("which columns hold the vertices");
    std::tie(layout_.source, layout_.target) = ends.value_or(Ends(first, first + 1));
    layout_.width = std::max(names_.size(), rows_[0].cells.size());
    names_.resize(*layout_.width);
    layout_.weight = find_weight();
    Names unused;
    for (std::size_t j = 0; j < names_.size(); ++j) {
      if (j != layout_.source && j != layout_.target && j != layout_.weight)
        unused.push_back(names_[j].empty() ? fmt::format("column {}", j + 1) : excerpt(names_[j]));
    }
    if (unused.empty() && ends) return;
    layout_.notes.push_back(fmt::format(
        "edges run from {} to {}, {}{}{}; see --columns", excerpt(names_[layout_.source]),
        excerpt(names_[layout_.target]),
        layout_.weight ? "weighted by " + excerpt(names_[*layout_.weight]) : "unweighted",
        unused.empty() ? "" : "; not using ", fmt::join(unused, ", ")));
  }

  std::optional<std::size_t> find_weight() {
    if (const auto named = find_name(names_, {"weight", "weights", "edgeweight"})) return named;
    const Roles types = column_types(rows_, names_.size());
    std::vector<std::size_t> candidates;
    for (std::size_t j = 0; j < names_.size(); ++j) {
      const bool is_other_fact = (j == 0 && names_[0].empty()) || names_ids(names_[j]) ||
                                 find_name({names_[j]}, {"key", "edgeid", "type", "label", "time",
                                                         "timestamp", "timeset", "date", "year"});
      if (types[j] == Role::number && j != layout_.source && j != layout_.target && !is_other_fact)
        candidates.push_back(j);
    }
    if (candidates.size() > 1) refuse_columns("which of its numbers are the weights");
    return candidates.empty() ? std::nullopt : std::optional(candidates[0]);
  }

  /// Words above words may be a header or an edge, unless a weight tells.
  void note_doubt() {
    const Names first = layout_.has_header ? names_ : names_in(rows_[0]);
    const bool has_weights = layout_.weight && *layout_.weight < rows_[0].cells.size();
    if (has_weights || rows_.size() < 2 || first.size() <= std::max(layout_.source, layout_.target))
      return;
    if (std::ranges::any_of(first, is_number)) return;
    layout_.doubtful_names = {first[layout_.source], first[layout_.target]};
  }

  [[noreturn]] void refuse_columns(std::string_view what) const {
    refuse("{} does not say {}; name the source, the target and any weight with --columns, from {}",
           source_.path, what, fmt::join(names_, ", "));
  }

  const Source& source_;
  const ReadOptions& options_;
  const TextFile& file_;
  Records all_;
  Records rows_;
  Names names_;
  EdgeLayout layout_;
};

}  // namespace

EdgeLayout find_edge_layout(const Source& source, const TextFile& file) {
  bool has_attributes = false;
  const TableSample sample(file, edge_comment_marks, [&](std::string_view line) {
    const std::string_view edge = without_attributes(line);
    has_attributes = has_attributes || edge.size() < line.size();
    return edge;
  });
  EdgeLayout layout;
  source.comm.agree([&] { layout = EdgeSample(source, file, sample).lay_out(); });
  if (has_attributes) layout.doubtful_names.clear();
  return layout;
}

std::string_view without_attributes(std::string_view line) {
  if (!trim(line).ends_with('}')) return line;
  for (std::size_t at = line.find('{', 1); at != std::string_view::npos;
       at = line.find('{', at + 1)) {
    const bool starts_cell =
        std::string_view(" \t,;|").find(line[at - 1]) != std::string_view::npos;
    if (starts_cell && line.find_first_of("'\"}", at) == at + 1) return line.substr(0, at - 1);
  }
  return line;
}

bool could_be_edge_table(const std::vector<std::string>& names, const Roles& types) {
  const bool pairs_of_names = types.size() == 3 && types[0] == Role::text && types[1] == Role::text;
  const std::optional<Ends> ends = find_ends(names);
  // u and v are as often the parts of a wind.
  return pairs_of_names ||
         (ends && types[ends->first] == types[ends->second] && names[ends->first].size() > 1);
}

}  // namespace rowflock::io
