#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fs.h"

namespace splat {

// A value in a JSON file. Asking for what it does not hold is a FileError that names the place,
// such as frames[3].file_path.
class JsonReader {
 public:
  explicit JsonReader(const fs::path& path);
  // JSON that lies inside the file at `path`.
  JsonReader(const fs::path& path, std::string_view text);

  // A member of an object. Null counts as absent.
  [[nodiscard]] std::optional<JsonReader> find(const std::string& key) const;
  [[nodiscard]] JsonReader member(const std::string& key) const;
  [[nodiscard]] std::vector<JsonReader> items() const;
  // Sorted by key.
  [[nodiscard]] std::vector<std::pair<std::string, JsonReader>> members() const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<double> numbers(size_t count) const;
  [[nodiscard]] double positive_number() const;
  // Accepts 800.0 as well as 800.
  [[nodiscard]] int whole_number(int low, int high) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string text() const;

  // Fails if an object has any other member.
  void allow_only(std::initializer_list<std::string_view> keys) const;
  // Fails unless an object's `version` is at most this.
  void require_version(int newest) const;
  // As JSON, on one line.
  [[nodiscard]] std::string dump() const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct File;

  [[nodiscard]] JsonReader child(const nlohmann::json& value, std::string place) const;

  std::shared_ptr<const File> file_;
  const nlohmann::json* value_;
  std::string place_;
};

}  // namespace splat
