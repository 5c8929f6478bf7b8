#include "train/stage_fits.h"

#include <algorithm>
#include <cstring>

#include "math/update.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr uint32_t kStepsPerSharedMove = 16;

template <class Setting>
bool is_on(Setting setting) {
  return setting == static_cast<Setting>(Switch::on);
}

}  // namespace

std::vector<ImageStage> image_stages(const Settings& settings) {
#define ROW(name, setting, scope, rate) {#name, Scope::scope, rate, is_on(settings.setting)},
  return {SPLAT_STAGES(ROW)};
#undef ROW
}

StageFits::StageFits(std::vector<ImageStage> stages, size_t views, const Saved& saved)
    : stages_(std::move(stages)) {
  size_t used = 0;
  for (const ImageStage& stage : stages_) {
    std::vector<Fit>& fits = fits_.emplace_back();
    if (!stage.on || stage.scope == Scope::gain) continue;
    fits.resize(stage.scope == Scope::photo ? views : 1);
    const auto found = saved.find(std::string(stage.name));
    if (found == saved.end()) continue;
    const auto bytes = std::as_bytes(std::span(found->second));
    if (bytes.size() != fits.size() * sizeof(Fit))
      throw Error("cannot resume: the checkpoint is of other photos");
    std::memcpy(fits.data(), bytes.data(), bytes.size());
    ++used;
  }
  if (used < saved.size())
    throw Error("cannot resume: the checkpoint has an image stage that its settings lack");
}

StageValues<float> StageFits::of(size_t view, Vec3f gain) const {
  StageValues<float> values{};
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (stages_[i].scope == Scope::gain) values.of[i] = gain;
    if (!fits_[i].empty()) values.of[i] = fits_[i][view % fits_[i].size()].value;
  }
  return values;
}

void StageFits::learn(size_t view, const StageValues<double>& gradients, const Moment& moment) {
  constexpr double kLastRate = 0.1;  // Over the first.
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (fits_[i].empty()) continue;
    Fit& fit = fits_[i][view % fits_[i].size()];
    fit.gradient += gradients.of[i].as<float>();
    if (stages_[i].scope == Scope::shared && !is_due(moment)) continue;
    const auto adam = Adam<float>::at_step(0.9, 0.99, 1e-12, static_cast<uint32_t>(++fit.moves));
    const auto rate = static_cast<float>(stages_[i].rate * std::pow(kLastRate, moment.progress));
    for (const auto part : {&Vec3f::x, &Vec3f::y, &Vec3f::z}) {
      float& first = fit.first_moment.*part;
      float& second = fit.second_moment.*part;
      adam_accumulate(adam, fit.gradient.*part, first, second);
      fit.value.*part -= rate * adam_direction(adam, first, second);
    }
    fit.gradient = {};
  }
}

uint32_t StageFits::fitted() const {
  uint32_t members = 0;
  for (int i = 0; i < std::ssize(fits_); ++i) members |= fits_[i].empty() ? 0 : bit(i);
  return members;
}

bool StageFits::fits_any(Scope scope) const {
  return std::ranges::any_of(
      stages_, [&](const ImageStage& stage) { return stage.on && stage.scope == scope; });
}

bool StageFits::is_due(const Moment& moment) const {
  return moment.step % kStepsPerSharedMove == 0 && fits_any(Scope::shared);
}

StageFits::Saved StageFits::saved() const {
  Saved saved;
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (fits_[i].empty()) continue;
    const auto bytes = std::as_bytes(std::span(fits_[i]));
    std::vector<float>& values = saved[std::string(stages_[i].name)];
    values.resize(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
  }
  return saved;
}

StageFits::Saved StageFits::saved_of(const std::map<std::string, Vec3f>& shared) {
  Saved saved;
  for (const auto& [name, value] : shared) {
    saved[name] = {value.x, value.y, value.z};
    saved[name].resize(sizeof(Fit) / sizeof(float));
  }
  return saved;
}

std::map<std::string, Vec3f> StageFits::shared_of(const Saved& saved) {
  std::map<std::string, Vec3f> shared;
  for (const auto& [name, values] : saved) {
    if (values.size() * sizeof(float) == sizeof(Fit))
      shared[name] = {values[0], values[1], values[2]};
  }
  return shared;
}

std::map<std::string, Vec3f> StageFits::shared() const {
  std::map<std::string, Vec3f> values;
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (stages_[i].on && stages_[i].scope == Scope::shared)
      values.emplace(stages_[i].name, fits_[i].front().value);
  }
  return values;
}

}  // namespace splat
