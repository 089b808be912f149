#include <deque>
#include <unordered_map>

#include "comm/sort.hpp"
#include "core/text.hpp"
#include "graph/assemble.hpp"
#include "io/graphs/edge_layout.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

/// Numbers names in order of first appearance.
class NameMap {
 public:
  Index number(std::string_view cell) {
    if (const auto known = numbers_.find(cell); known != numbers_.end()) return known->second;
    return numbers_.emplace(cells_.emplace_back(cell), numbers_.size()).first->second;
  }

  Strings names() const {
    Strings names(cells_.size());
    std::ranges::transform(cells_, names.begin(), cell_text);
    return names;
  }

 private:
  std::deque<std::string> cells_;
  std::unordered_map<std::string_view, Index> numbers_;
};

/// The text of the weight in a dictionary such as {'weight': 0.5}, if it has one.
std::optional<std::string_view> weight_in(std::string_view attributes) {
  for (const std::string_view key : {"'weight':", "\"weight\":", "'Weight':", "\"Weight\":"}) {
    const std::size_t at = attributes.find(key);
    if (at == std::string_view::npos) continue;
    std::string_view value = attributes.substr(at + key.size());
    value = trim(value.substr(0, value.find_first_of(",})")));
    // NumPy 2 prints its numbers as np.float64(0.5).
    value.remove_prefix(value.find('(') + 1);
    if (value.size() > 2 && value.starts_with('\'')) value = value.substr(1, value.size() - 2);
    return value;
  }
  return std::nullopt;
}

class EdgeParser {
 public:
  /// With names, the edges hold numbers from `names`.
  struct Found {
    Buffer<Edge> edges;
    NameMap names;
    bool has_marked_edges = false;
  };

  EdgeParser(const EdgeLayout& layout, std::optional<bool> comments)
      : layout_(layout),
        comments_(comments),
        is_plain_(!layout.has_vertex_names && layout.ends.source == 0 && layout.ends.target == 1 &&
                  layout.width.value_or(2) <= 3 && layout.weight.value_or(2) == 2) {}

  void parse(std::string_view record) {
    if (Edge edge{}; is_plain_ && parse_plain(record, edge)) return found.edges.push_back(edge);
    if (record.find_first_not_of(",;| \t\"") == std::string_view::npos) return;
    const std::string_view front = without_attributes(record);
    const bool quotes_close = split_cells(front, layout_.delimiter, cells_);
    // Lists that grew by hand mix tabs and spaces.
    if (cells_.size() == 1 && layout_.delimiter == '\t') split_cells(front, blanks, cells_);
    if (starts_as_comment(record, edge_comment_marks) && is_comment(record)) return;
    if (!quotes_close) throw LineError(open_quote);
    while (cells_.size() > 2 && cells_.back().empty() && cells_.size() > layout_.width.value_or(3))
      cells_.pop_back();
    if (!has_usual_width()) {
      reject("an edge is {}, but the line has {} fields{}",
             layout_.width ? fmt::format("{} fields here", *layout_.width)
                           : "two vertices and perhaps a weight",
             cells_.size(), layout_.width ? "" : "; see `columns`");
    }
    Edge edge{vertex(layout_.ends.source), vertex(layout_.ends.target), 1};
    if (layout_.weight && *layout_.weight < cells_.size()) {
      edge.weight = weight(cells_[*layout_.weight], static_cast<Index>(*layout_.weight) + 1);
    } else if (const auto text = weight_in(record.substr(front.size()))) {
      edge.weight = weight(*text, std::ssize(cells_) + 1);
    }
    if ((edge.weight < 0 || edge.weight > largest_weight) && edge.from != edge.to) {
      reject("the edge ({}, {}) has the {} weight {}", cells_[layout_.ends.source],
             cells_[layout_.ends.target], edge.weight < 0 ? "negative" : "too large", edge.weight);
    }
    found.edges.push_back(edge);
  }

  Found found;

 private:
  /// The usual line, in one pass.
  [[gnu::flatten]] bool parse_plain(std::string_view line, Edge& edge) const {
    const char* const end = line.data() + line.size();
    const auto next_cell = [&](const char* at) {
      const bool parted = at != nullptr && at != end &&
                          (layout_.delimiter == blanks ? is_blank(*at) : *at == layout_.delimiter);
      return parted ? at + 1 : end;
    };
    const char* at =
        take_integer(next_cell(take_integer(line.data(), end, edge.from)), end, edge.to);
    edge.weight = 1;
    if (at == end) return layout_.width != 3;
    return layout_.weight && layout_.style.plain_decimal != layout_.delimiter &&
           take_number(next_cell(at), end, layout_.style.plain_decimal, edge.weight) == end &&
           edge.weight >= 0;
  }

  bool has_usual_width() const {
    if (!layout_.width) return cells_.size() == 2 || cells_.size() == 3;
    return cells_.size() <= *layout_.width &&
           cells_.size() >
               std::max({layout_.ends.source, layout_.ends.target, layout_.weight.value_or(0)});
  }

  /// Names may start with #, as hashtags do.
  bool is_comment(std::string_view record) {
    const bool weighs = layout_.weight && *layout_.weight < cells_.size();
    const bool is_edge =
        (layout_.has_vertex_names || (layout_.ends.source > 0 && layout_.ends.target > 0)) &&
        !has_lone_mark(record) && has_usual_width() &&
        (!weighs || is_number(cells_[*layout_.weight]));
    found.has_marked_edges = found.has_marked_edges || (is_edge && !comments_);
    const bool comment = comments_.value_or(!is_edge);
    if (comment && record.find_first_of("\r\n") != std::string_view::npos)
      throw LineError(open_quote);
    return comment;
  }

  Index vertex(std::size_t j) {
    const std::string_view cell = cells_[j];
    if (cell.empty()) throw LineError("the vertex is missing", static_cast<Index>(j) + 1);
    if (layout_.has_vertex_names) return found.names.number(cell);
    if (const std::optional<Index> id = to_integer(cell); id >= 0) return *id;
    throw LineError(
        fmt::format(
            "{} is not a vertex ID, an integer from 0 to 2⁶³ − 1; `vertex_names` takes any text",
            excerpt(cell)),
        static_cast<Index>(j) + 1);
  }

  double weight(std::string_view cell, Index column) const {
    const std::optional<double> value = layout_.style.read(cell, column);
    if (value && std::isfinite(*value)) return *value;
    throw LineError(fmt::format("{} is not a finite weight", excerpt(cell)), column);
  }

  const EdgeLayout& layout_;
  std::optional<bool> comments_;
  bool is_plain_;
  Cells cells_;
};

/// A header's names stand nowhere else, and an edge's vertices nearly always do.
void check_first_row(const Source& source, const EdgeLayout& layout, const Strings& names,
                     const Buffer<Edge>& edges) {
  if (layout.doubtful_names.empty()) return;
  const auto is_doubtful = [&](Index v) {
    return std::ranges::count(layout.doubtful_names, names[v]) > 0;
  };
  const Index mentions = source.comm.sum(Index{std::ranges::count_if(
      edges, [&](const Edge& edge) { return is_doubtful(edge.from) || is_doubtful(edge.to); })});
  if (layout.has_header ? mentions == 0 : mentions > 1) return;
  refuse("{}: {} and {} may be a header or an edge; pass `header = true|false`", source.path,
         excerpt(layout.doubtful_names[0]), excerpt(layout.doubtful_names[1]));
}

/// If some names differ only by a no-break space, which no one can see, makes all spaces plain.
bool join_lookalikes(const Comm& comm, Strings& names) {
  static constexpr std::string_view no_break = "\u00A0";
  const auto has_no_break = [](const std::string& name) {
    return name.find(no_break) != name.npos;
  };
  if (!comm.any(std::ranges::any_of(names, has_no_break))) return false;
  Strings plain = names;
  for (std::string& name : plain) {
    while (has_no_break(name)) name.replace(name.find(no_break), no_break.size(), 1, ' ');
  }
  const auto count = [&](const Strings& keys) {
    return comm.sum(std::ssize(order_keys(comm, keys).sorted));
  };
  if (count(plain) == count(names)) return false;
  names = std::move(plain);
  return true;
}

}  // namespace

Input read_edge_list(const Source& source) {
  const Comm& comm = source.comm;
  TextFile file(comm, source.path);
  const EdgeLayout layout = find_edge_layout(source, file);
  // No line of a large list is likely to be longer than this.
  const double long_line = layout.has_vertex_names || layout.width > 3 ? 200 : 48;
  source.check_graph_fits(0, 2 * file.size() / long_line);
  EdgeParser parser(layout, source.options.comments);
  const auto start_afresh = [&] {
    parser.found = {};
    parser.found.edges.reserve(static_cast<Index>(4 * file.size() / long_line / comm.size()));
  };
  comm.agree(start_afresh);
  file.scan_records(
      layout.body, layout.delimiter, [&](std::string_view record) { parser.parse(record); },
      start_afresh);
  source.watch.lap("read");

  Input input;
  input.format = Format::csv;
  input.is_delimited_text = true;
  input.notes = layout.notes;
  if (comm.any(parser.found.has_marked_edges))
    input.notes.emplace_back(
        "lines that start with # or % and fit the list are read as edges; see `comments`");
  if (layout.has_vertex_names) {
    Strings names;
    comm.agree([&] { names = std::exchange(parser.found.names, {}).names(); });
    if (join_lookalikes(comm, names))
      input.notes.emplace_back("names that differ only by a no-break space are one vertex");
    check_first_row(source, layout, names, parser.found.edges);
    std::tie(input.data, input.ids) = assemble_edges(source, names, std::move(parser.found.edges));
  } else {
    std::tie(input.data, input.ids) = assemble_edges(source, std::move(parser.found.edges));
  }
  source.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
