// No job writes over an input: one of its own, or one of the run that it reads.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace splat {

// Any but the model may be empty.
struct JobInputs {
  std::filesystem::path model;
  std::filesystem::path data;
  std::map<std::string, std::filesystem::path> files;  // By the option that names each.
};

// Throws UsageError if one of the outputs is such a file, under any name.
void protect_inputs(const JobInputs& given, std::span<const std::filesystem::path> outputs);

}  // namespace splat
