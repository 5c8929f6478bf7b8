// A claim with its evidence, stored as one TOML file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fs.h"
#include "bench/verdict.h"

namespace splat::bench {

struct Machine {
  std::string name;  // Of the card or processor.
  std::string driver;

  bool operator==(const Machine&) const = default;
};

// One command's contribution. A later run of the same name replaces it.
struct Run {
  std::string name;
  std::string kind;   // bench, against, parity, sweep, calibration or gate.
  std::string label;  // Of the workload.
  std::string date;   // ISO 8601 in UTC, so that text order is time order.
  std::string commit;
  Machine machine;
  std::string variant;  // In an option's finding: a sweep's baseline, or else arm B's variant.
  Verdict verdict = Verdict::measured;
  std::string summary;

  bool operator==(const Run&) const = default;
};

struct Reading {
  std::string label;
  std::optional<double> value;
  double error = 0;  // Half the length of the error bar.
  std::vector<double> samples;
  std::optional<Verdict> verdict;
  bool awaits_gate = false;  // A sweep's variant that becomes a flip if it passes.
  std::string note;

  bool operator==(const Reading&) const = default;
};

struct Figure {
  std::string run;  // The name of its run, if it has one.
  std::string title;
  std::string unit;
  std::string error_bars;  // What they stand for.
  std::optional<double> limit;
  std::vector<Reading> readings;

  bool operator==(const Figure&) const = default;
};

struct Configuration {
  std::string run;
  std::string name;
  std::map<std::string, std::string> settings;

  bool operator==(const Configuration&) const = default;
};

struct Finding {
  std::string id;  // Lower-case ASCII letters, digits, '-' and '_'.
  std::string title;
  std::string summary;
  std::string notes;  // Written by hand; no run changes them.
  Verdict verdict = Verdict::measured;
  std::vector<std::string> tags;
  std::vector<std::string> related;  // Ids.
  Machine machine;                   // Of the newest run.
  std::vector<Run> runs;             // Oldest first.
  std::vector<Figure> figures;
  std::vector<Configuration> configurations;

  bool operator==(const Finding&) const = default;
};

// Throws FileError for a newer version, an unknown key or a bad value.
Finding read_finding(const fs::path& path);
void write_finding(const fs::path& path, const Finding& finding);

}  // namespace splat::bench
