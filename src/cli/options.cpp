#include "cli/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "core/exact_integer.hpp"

namespace rowflock::cli {
namespace {

void parse(const std::string& /*name*/, const std::string& text, std::string& variable) {
  variable = text;
}

/// Stricter than CLI11, which reads 010 as 8 and lets −1 wrap around. Takes 1e6 for an integer.
template <class Number>
void parse(const std::string& name, const std::string& text, Number& variable) {
  const auto parses_as = [&](auto& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (parses_as(variable) && std::isfinite(variable)) return;
  if constexpr (std::is_integral_v<Number>) {
    double real = 0;
    const std::optional<Index> whole = parses_as(real) ? exact_integer(real) : std::nullopt;
    if (whole && std::in_range<Number>(*whole)) {
      variable = static_cast<Number>(*whole);
      return;
    }
  }
  throw InputError(fmt::format("{} takes {}, not '{}'", name,
                               std::is_integral_v<Number> ? "a whole number" : "a number", text));
}

template <class T>
void parse(const std::string& name, const std::string& text, std::optional<T>& variable) {
  parse(name, text, variable.emplace());
}

template <class T>
Json to_json(const T& value) {
  return value;
}

template <class T>
Json to_json(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

template <class T>
void Options::value(const std::string& names, T& variable, const std::string& help) {
  const std::string name = names.substr(0, names.find(','));
  CLI::Option* option = command_->add_option_function<std::string>(
      names, [&variable, name](const std::string& text) { parse(name, text, variable); }, help);
  const Json initial = to_json(variable);
  option->type_name("");
  if (initial.is_string()) option->default_str(initial);
  if (initial.is_number()) option->default_str(fmt::format("{:g}", initial.get<double>()));
  record(option, [&variable] { return to_json(variable); });
}

template void Options::value(const std::string&, std::string&, const std::string&);
template void Options::value(const std::string&, int&, const std::string&);
template void Options::value(const std::string&, Index&, const std::string&);
template void Options::value(const std::string&, std::uint64_t&, const std::string&);
template void Options::value(const std::string&, double&, const std::string&);
template void Options::value(const std::string&, std::optional<Index>&, const std::string&);
template void Options::value(const std::string&, std::optional<double>&, const std::string&);

void Options::files(const std::string& name, std::vector<std::string>& variable,
                    const std::string& help) {
  const auto take = [&variable](const CLI::results_t& words) {
    variable = words;
    return true;
  };
  record(command_->add_option(name, take, help)
             ->expected(1, -1)
             ->allow_extra_args()
             ->take_all()
             ->required(),
         [&variable] { return variable.size() == 1 ? Json(variable[0]) : Json(variable); });
}

void Options::flag(const std::string& names, bool& variable, const std::string& help) {
  record(command_->add_flag(names, variable, help), [&variable] { return Json(variable); });
}

void Options::add_choice(const std::string& names, const std::vector<std::string>& words,
                         const std::string& initial, const std::string& help,
                         const std::function<void(std::size_t)>& pick) {
  const auto choose = [=](const std::string& text) {
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) {
      throw InputError(fmt::format("{} takes {}, not '{}'", names, fmt::join(words, " | "), text));
    }
    pick(word - words.begin());
  };
  CLI::Option* option = command_->add_option_function<std::string>(names, choose, help);
  option->type_name(fmt::format("{}", fmt::join(words, "|")))->default_str(initial);
  if (option->get_positional()) option->required();
  record(option, [option, initial] {
    const std::string word = option->empty() ? initial : option->results().back();
    return word.empty() ? Json() : Json(word);
  });
}

void Options::record(CLI::Option* option, std::function<Json()> current) {
  if (!option->get_positional()) option->group(section_);
  recorded_.emplace_back(option, std::move(current));
}

void Options::require_last() {
  recorded_.back().first->required()->default_str("");
}

bool Options::given(const std::string& name) const {
  const CLI::Option* option = command_->get_option_no_throw(name);
  return option != nullptr && option->count() > 0;
}

void Options::refuse_any(const std::vector<std::string>& names, const std::string& reason) const {
  for (const std::string& name : names) {
    if (given(name)) throw InputError(fmt::format("{} does not apply {}", name, reason));
  }
}

Json Options::values() const {
  Json all = Json::object();
  for (const auto& [option, current] : recorded_) {
    std::string key = option->get_single_name();
    std::ranges::replace(key, '-', '_');
    all[key] = current();
  }
  return all;
}

template <class Number>
std::optional<Number> parse_or_auto(const std::string& name, const std::string& text,
                                    std::string_view word) {
  std::optional<Number> number;
  if (text != word) parse(name, text, number);
  return number;
}

template std::optional<int> parse_or_auto(const std::string&, const std::string&, std::string_view);
template std::optional<double> parse_or_auto(const std::string&, const std::string&,
                                             std::string_view);

std::pair<int, std::optional<int>> parse_range(const std::string& name, const std::string& text) {
  std::pair<int, std::optional<int>> range;
  if (text.find_first_not_of("0123456789:.e+", 1) != std::string::npos)
    throw InputError(
        fmt::format("{} takes a number, or a range such as 2:20, not '{}'", name, text));
  const std::size_t colon = text.find(':');
  parse(name, text.substr(0, colon), range.first);
  if (colon != std::string::npos) parse(name, text.substr(colon + 1), range.second);
  return range;
}

Index parse_size(const std::string& name, const std::string& text) {
  double number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const std::string unit = CLI::detail::to_lower(end);
  const std::size_t power =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  // Slurm reads a bare number as megabytes, and others as bytes, so only a large one is clear.
  const bool has_unit = power != std::string_view::npos &&
                        (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double bytes = has_unit ? std::ldexp(number, 10 * static_cast<int>(power + 1)) : number;
  if (!(has_unit || (unit.empty() && bytes >= 1 << 24)) || !(bytes >= 1 && bytes < 0x1p62))
    throw InputError(
        fmt::format("{} takes a size with a unit, such as 400M or 4G, not '{}'", name, text));
  return static_cast<Index>(bytes);
}

}  // namespace rowflock::cli
