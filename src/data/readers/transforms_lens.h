#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/json_reader.h"
#include "data/lens.h"

namespace splat {

// A frame's own value, else the file's.
struct FrameKeys {
  JsonReader file;
  JsonReader frame;

  [[nodiscard]] std::optional<JsonReader> find(const std::string& key) const {
    const std::optional<JsonReader> own = frame.find(key);
    return own ? own : file.find(key);
  }
  [[nodiscard]] JsonReader member(const std::string& key) const {
    if (std::optional<JsonReader> value = find(key)) return std::move(*value);
    return file.member(key);
  }
  [[nodiscard]] double number_or(const std::string& key, double fallback) const {
    const std::optional<JsonReader> value = find(key);
    return value ? value->number() : fallback;
  }
};

// The lens of a frame whose numbers are for a photo of `size`.
Lens read_lens(const FrameKeys& keys, ImageSize size);

}  // namespace splat
