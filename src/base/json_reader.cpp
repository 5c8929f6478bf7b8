#include "base/json_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "base/text_reader.h"

namespace splat {
namespace {

nlohmann::json parse(const fs::path& path, std::string_view text) {
  try {
    return nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::exception& error) {
    // The library's message opens with a code in brackets, and may quote a token of any length.
    const std::string message = error.what();
    throw FileError(path, "is not valid JSON: " + message.substr(message.find("] ") + 2, 240));
  }
}

}  // namespace

struct JsonReader::File {
  fs::path path;
  nlohmann::json root;
};

JsonReader::JsonReader(const fs::path& path) : JsonReader(path, read_text(path)) {}

JsonReader::JsonReader(const fs::path& path, std::string_view text)
    : file_(std::make_shared<File>(File{path, parse(path, text)})), value_(&file_->root) {}

JsonReader JsonReader::child(const nlohmann::json& value, std::string place) const {
  JsonReader child = *this;
  child.value_ = &value;
  child.place_ = std::move(place);
  return child;
}

std::optional<JsonReader> JsonReader::find(const std::string& key) const {
  if (!value_->is_object()) fail("must be an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return child(*found, place_.empty() ? key : place_ + "." + key);
}

JsonReader JsonReader::member(const std::string& key) const {
  if (std::optional<JsonReader> found = find(key)) return std::move(*found);
  fail(fmt::format("has no \"{}\"", key));
}

std::vector<JsonReader> JsonReader::items() const {
  if (!value_->is_array()) fail("must be a list");
  std::vector<JsonReader> items;
  for (const nlohmann::json& item : *value_) {
    items.push_back(child(item, fmt::format("{}[{}]", place_, items.size())));
  }
  return items;
}

std::vector<std::pair<std::string, JsonReader>> JsonReader::members() const {
  if (!value_->is_object()) fail("must be an object");
  std::vector<std::pair<std::string, JsonReader>> members;
  for (const auto& [key, value] : value_->items()) {
    members.emplace_back(key, child(value, fmt::format("{}[{}]", place_, excerpt(key))));
  }
  return members;
}

bool JsonReader::is_null() const { return value_->is_null(); }

bool JsonReader::is_text() const { return value_->is_string(); }

double JsonReader::number() const {
  if (!value_->is_number()) fail("must be a number");
  return value_->get<double>();
}

std::vector<double> JsonReader::numbers(size_t count) const {
  std::vector<double> values = mapped(items(), &JsonReader::number);
  if (values.size() != count) fail(fmt::format("must hold {} numbers", count));
  return values;
}

double JsonReader::positive_number() const {
  const double value = number();
  if (value <= 0) fail("must be above 0");
  return value;
}

int JsonReader::whole_number(int low, int high) const {
  const double value = number();
  if (value != std::floor(value) || value < low || value > high) {
    fail(fmt::format("must be a whole number from {} to {}", low, high));
  }
  return static_cast<int>(value);
}

bool JsonReader::boolean() const {
  if (!value_->is_boolean()) fail("must be true or false");
  return value_->get<bool>();
}

std::string JsonReader::text() const {
  if (!value_->is_string()) fail("must be a string");
  return value_->get<std::string>();
}

void JsonReader::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::count(keys, key) == 0)
      fail(fmt::format("has {}, but takes only {}", excerpt(key), fmt::join(keys, ", ")));
  }
}

void JsonReader::require_version(int newest) const {
  if (const JsonReader version = member("version"); version.number() > newest)
    version.fail(fmt::format("is newer than {}; update splat", newest));
}

std::string JsonReader::dump() const { return value_->dump(); }

void JsonReader::fail(const std::string& cause) const {
  throw file_error(file_->path, "{} {}", place_.empty() ? "the file" : place_, cause);
}

}  // namespace splat
