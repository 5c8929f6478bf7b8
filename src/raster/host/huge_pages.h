#pragma once

#include <vector>

#include "base/system.h"
#include "camera/image.h"

namespace splat {

// Empties it, and asks for room in huge pages. A step strays over tens of megabytes, which is more
// small pages than a processor keeps the addresses of.
template <class T>
void reserve_huge_pages(std::vector<T>& values, size_t count) {
  values = std::vector<T>();
  values.reserve(count);
  platform::ask_for_huge_pages(values.data(), count * sizeof(T));
}

// Makes room for at least `count` values. Those that were there may be lost.
template <class T>
void make_scratch(std::vector<T>& values, size_t count) {
  if (values.size() >= count) return;
  reserve_huge_pages(values, count + count / 4);
  values.resize(count + count / 4);
}

// Keeps the memory that it can. The pixels' values mean nothing afterwards.
template <class Value>
void reshape(Raster<Value>& image, int width, int height) {
  image.width = width;
  image.height = height;
  image.pixels.resize(static_cast<size_t>(width) * height);
}

}  // namespace splat
