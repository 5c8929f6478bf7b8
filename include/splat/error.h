#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace splat {

// Work that could not be done. The message is written for the user. Exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file that cannot be read, understood or written. Exit status 1.
class FileError : public Error {
 public:
  FileError(const std::filesystem::path& path, const std::string& cause)
      : Error(path.string() + ": " + cause) {}
};

// Wrong arguments or configuration. Exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace splat
