// No job writes over an input: one of its own, or one of the run that it reads.
#pragma once

#include <map>
#include <span>
#include <string>

#include "base/fs.h"

namespace splat {

// Any but the model may be empty.
struct JobInputs {
  fs::path model;
  fs::path data;
  std::multimap<std::string, fs::path> files;  // By the option that names each.
};

// Throws UsageError if one of the outputs is such a file, under any name.
void protect_inputs(const JobInputs& given, std::span<const fs::path> outputs);

}  // namespace splat
