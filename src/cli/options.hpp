#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "rowflock/rowflock.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace rowflock::cli {

using Json = nlohmann::ordered_json;

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

/// One command's options. Each is bound to a variable, whose value beforehand is its default.
/// No header includes CLI11, which is slow to compile.
class Options {
 public:
  explicit Options(CLI::App& command) : command_(&command) {}

  /// Later options are listed under this heading.
  void section(std::string heading) { section_ = std::move(heading); }

  /// Defined for strings, the number types in use, and optionals of those.
  template <class T>
  void value(const std::string& names, T& variable, const std::string& help);

  template <class T>
  void required(const std::string& names, T& variable, const std::string& help) {
    value(names, variable, help);
    require_last();
  }

  /// One or more file names.
  void files(const std::string& name, std::vector<std::string>& variable, const std::string& help);

  void flag(const std::string& names, bool& variable, const std::string& help);

  template <class T, class Variable>
  void choice(const std::string& names, Variable& variable, const Choices<T>& choices,
              const std::string& help) {
    std::vector<std::string> words;
    std::string initial;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (variable == meaning) initial = word;
    }
    add_choice(names, words, initial, help,
               [&variable, choices](std::size_t picked) { variable = choices[picked].second; });
  }

  /// Whether the user gave the option.
  bool given(const std::string& name) const;

  /// Throws InputError if the user gave one of these options, which `reason` makes meaningless.
  void refuse_any(const std::vector<std::string>& names, const std::string& reason) const;

  /// The value of each option, for the run's summary.
  Json values() const;

 private:
  void add_choice(const std::string& names, const std::vector<std::string>& words,
                  const std::string& initial, const std::string& help,
                  const std::function<void(std::size_t)>& pick);
  void record(CLI::Option* option, std::function<Json()> current);
  void require_last();

  CLI::App* command_;
  std::string section_ = "Options";
  std::vector<std::pair<CLI::Option*, std::function<Json()>>> recorded_;
};

/// Reads a number, or the word for none. Throws InputError, naming the option.
template <class Number>
std::optional<Number> parse_or_auto(const std::string& name, const std::string& text,
                                    std::string_view word = "auto");

/// Reads "K" or "A:B". Throws InputError, naming the option.
std::pair<int, std::optional<int>> parse_range(const std::string& name, const std::string& text);

/// Reads a number of bytes such as "400M" or "1.5G", in powers of 1,024. Throws InputError, naming
/// the option.
Index parse_size(const std::string& name, const std::string& text);

/// What the program was asked to do.
struct Invocation {
  std::string command;
  const Options& options;
  /// The words after "--".
  std::vector<std::string> petsc_arguments;
};

}  // namespace rowflock::cli
