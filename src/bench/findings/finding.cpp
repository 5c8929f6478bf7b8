#include "bench/findings/finding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"

namespace splat::bench {
namespace {

constexpr int64_t kVersion = 1;
constexpr size_t kLongestId = 100;

// The format: each `describe` names a record's keys once, for both Reader and Writer. Plain values
// come before tables, as TOML requires. A usual key may be absent, but is always written.

template <class Io>
void describe(Io& io, Machine& machine) {
  io.optional("name", machine.name);
  io.optional("driver", machine.driver);
}

template <class Io>
void describe(Io& io, Run& run) {
  io.required("name", run.name);
  io.optional("kind", run.kind);
  io.optional("label", run.label);
  io.optional("date", run.date);
  io.optional("commit", run.commit);
  io.optional("variant", run.variant);
  io.required("verdict", run.verdict);
  io.optional("summary", run.summary);
  io.optional("machine", run.machine);
}

template <class Io>
void describe(Io& io, Reading& reading) {
  io.required("label", reading.label);
  io.optional("value", reading.value);
  io.optional("error", reading.error);
  io.optional("samples", reading.samples);
  io.optional("verdict", reading.verdict);
  io.optional("awaits_gate", reading.awaits_gate);
  io.optional("note", reading.note);
}

template <class Io>
void describe(Io& io, Figure& figure) {
  io.optional("run", figure.run);
  io.required("title", figure.title);
  io.optional("unit", figure.unit);
  io.optional("error_bars", figure.error_bars);
  io.optional("limit", figure.limit);
  io.optional("readings", figure.readings);
}

template <class Io>
void describe(Io& io, Configuration& configuration) {
  io.optional("run", configuration.run);
  io.required("name", configuration.name);
  io.optional("settings", configuration.settings);
}

template <class Io>
void describe(Io& io, Finding& finding) {
  io.version();
  io.required("id", finding.id);
  io.required("title", finding.title);
  io.usual("summary", finding.summary);
  io.optional("notes", finding.notes);
  io.required("verdict", finding.verdict);
  io.usual("tags", finding.tags);
  io.usual("related", finding.related);
  io.optional("machine", finding.machine);
  io.optional("runs", finding.runs);
  io.optional("figures", finding.figures);
  io.optional("configurations", finding.configurations);
}

class Reader {
 public:
  Reader(const toml::table& table, const fs::path& path) : table_(table), path_(path) {}

  template <class Record>
  void read(Record& record) {
    describe(*this, record);
    for (const auto& [key, node] : table_) {
      if (!known_.contains(key.str())) fail(node, fmt::format("unknown key '{}'", key.str()));
    }
  }
  void version() {
    known_.insert("version");
    const int64_t version = table_["version"].value_exact<int64_t>().value_or(0);
    if (version < 1) throw FileError(path_, "not a finding: it has no `version = 1`");
    if (version > kVersion) {
      throw file_error(path_, "version {} is newer than this program reads ({}); update splat",
                       version, kVersion);
    }
  }
  template <class T>
  void optional(std::string_view key, T& value) {
    known_.insert(key);
    key_ = key;
    if (const toml::node* node = table_.get(key)) decode(*node, value);
  }
  template <class T>
  void usual(std::string_view key, T& value) {
    optional(key, value);
  }
  template <class T>
  void required(std::string_view key, T& value) {
    if (!table_.contains(key)) fail(table_, fmt::format("'{}' is missing", key));
    optional(key, value);
  }

 private:
  [[noreturn]] void fail(const toml::node& node, const std::string& cause) const {
    throw file_error(path_, "line {}: {}", node.source().begin.line, cause);
  }
  void expect(bool holds, const toml::node& node, std::string_view kind) const {
    if (!holds) fail(node, fmt::format("'{}' must be {}", key_, kind));
  }

  void decode(const toml::node& node, std::string& value) const {
    expect(node.is_string(), node, "text in quotes");
    value = node.as_string()->get();
  }
  void decode(const toml::node& node, bool& value) const {
    expect(node.is_boolean(), node, "true or false");
    value = node.as_boolean()->get();
  }
  void decode(const toml::node& node, double& value) const {
    value = node.value_or(std::nan(""));
    expect(node.is_number() && std::isfinite(value), node, "a finite number");
  }
  void decode(const toml::node& node, Verdict& value) const {
    const auto* found = std::ranges::find(kVerdictNames, node.value_or(std::string_view()));
    expect(found != kVerdictNames.end(), node,
           fmt::format("one of {}", fmt::join(kVerdictNames, ", ")));
    value = static_cast<Verdict>(found - kVerdictNames.begin());
  }
  void decode(const toml::node& node, std::map<std::string, std::string>& values) const {
    expect(node.is_table(), node, "a table");
    for (const auto& [key, item] : *node.as_table()) {
      expect(item.is_string(), item, R"(a table of "key" = "value")");
      decode(item, values[std::string(key.str())]);
    }
  }
  template <class T>
  void decode(const toml::node& node, std::optional<T>& value) const {
    decode(node, value.emplace());
  }
  template <class T>
  void decode(const toml::node& node, std::vector<T>& values) const {
    expect(node.is_array(), node, "a list");
    for (const toml::node& item : *node.as_array()) decode(item, values.emplace_back());
  }
  template <class Record>
  void decode(const toml::node& node, Record& record) const {
    expect(node.is_table(), node, "a table");
    Reader(*node.as_table(), path_).read(record);
  }

  const toml::table& table_;
  const fs::path& path_;
  std::set<std::string_view> known_;
  std::string_view key_;
};

// toml++ would sort the keys and give numbers 17 digits; a finding is meant to be read.
class Writer {
 public:
  Writer(std::string& text, std::string path) : text_(text), path_(std::move(path)) {}

  void version() { text_ += fmt::format("version = {}\n", kVersion); }
  template <class T>
  void optional(std::string_view key, T& value) {
    if (value != T{}) required(key, value);
  }
  template <class T>
  void usual(std::string_view key, T& value) {
    required(key, value);
  }
  template <class T>
  void required(std::string_view key, T& value) {
    if constexpr (requires { encode(value); }) {
      text_ += fmt::format("{} = {}\n", key, encode(value));
    } else {
      section(path_ + std::string(key), value);
    }
  }

 private:
  static std::string encode(const std::string& value) {
    std::ostringstream text;
    const toml::value<std::string> node(value);
    text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
    return text.str();
  }
  static std::string encode(bool value) { return value ? "true" : "false"; }
  static std::string encode(double value) { return fmt::format("{:.6g}", value); }
  static std::string encode(Verdict value) { return fmt::format("\"{}\"", name_of(value)); }
  template <class T>
  static std::string encode(const std::optional<T>& value) {
    return encode(value.value_or(T{}));
  }
  template <class T>
    requires std::same_as<T, double> || std::same_as<T, std::string>
  static std::string encode(const std::vector<T>& values) {
    const auto items = mapped(values, [](const T& value) { return encode(value); });
    return fmt::format("[{}]", fmt::join(items, ", "));
  }

  void section(const std::string& path, std::map<std::string, std::string>& values) {
    text_ += fmt::format("[{}]\n", path);
    for (auto& [key, value] : values) text_ += fmt::format("{} = {}\n", encode(key), encode(value));
  }
  void section(const std::string& path, Machine& machine) {
    nest(fmt::format("\n[{}]\n", path), path, machine);
  }
  template <class Record>
  void section(const std::string& path, std::vector<Record>& records) {
    for (Record& record : records) nest(fmt::format("\n[[{}]]\n", path), path, record);
  }
  template <class Record>
  void nest(const std::string& header, const std::string& path, Record& record) {
    text_ += header;
    Writer inner(text_, path + ".");
    describe(inner, record);
  }

  std::string& text_;
  std::string path_;  // Of the enclosing table, with its dot.
};

bool sorts_by_time(std::string date) {
  std::ranges::replace_if(date, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  return date.empty() || date == "0000-00-00" || date == "0000-00-00T00:00:00Z";
}

}  // namespace

Finding read_finding(const fs::path& path) {
  Finding finding;
  try {
    Reader(toml::parse(read_text(path)), path).read(finding);
  } catch (const toml::parse_error& error) {
    throw file_error(path, "line {}: {}", error.source().begin.line, error.description());
  }
  if (finding.id.empty() || finding.id.size() > kLongestId ||
      finding.id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) {
    throw file_error(path, "'id' must be 1 to {} of a-z, 0-9, - and _", kLongestId);
  }
  const auto check_run = [&](const auto& part) {
    if (part.run.empty() || std::ranges::count(finding.runs, part.run, &Run::name) > 0) return;
    throw file_error(path, "there is no run named '{}'", part.run);
  };
  std::ranges::for_each(finding.figures, check_run);
  std::ranges::for_each(finding.configurations, check_run);
  for (Run& run : finding.runs) {
    if (!sorts_by_time(run.date)) {
      throw file_error(path, "date '{}' must be in UTC, as 2026-01-31 or 2026-01-31T23:59:00Z",
                       run.date);
    }
    if (run.machine == Machine{}) run.machine = finding.machine;
  }
  return finding;
}

void write_finding(const fs::path& path, const Finding& finding) {
  Finding stored = finding;
  for (Run& run : stored.runs) {
    if (run.machine == finding.machine) run.machine = {};
  }
  std::string text;
  Writer writer(text, "");
  describe(writer, stored);
  write_file(path, text);
}

}  // namespace splat::bench
