// The errors of splat/error.h, with a message that is formatted.
#pragma once

#include <fmt/format.h>

#include <utility>

#include "base/fs.h"
#include "splat/error.h"

namespace splat {

template <class... Values>
Error work_error(fmt::format_string<Values...> text, Values&&... values) {
  return Error{fmt::format(text, std::forward<Values>(values)...)};
}

template <class... Values>
UsageError usage_error(fmt::format_string<Values...> text, Values&&... values) {
  return UsageError{fmt::format(text, std::forward<Values>(values)...)};
}

template <class... Values>
FileError file_error(const fs::path& path, fmt::format_string<Values...> cause,
                     Values&&... values) {
  return {path, fmt::format(cause, std::forward<Values>(values)...)};
}

}  // namespace splat
