#include "viewer/editor.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/parallel.h"
#include "formats/html/html.h"
#include "model/edit.h"
#include "model/packing.h"
#include "scene/pick.h"
#include "viewer/messages.h"

namespace splat::viewer {
namespace {

std::optional<std::string> text_if_there(const fs::path& file) {
  return is_there(file) ? std::optional(read_text(file)) : std::nullopt;
}

}  // namespace

Editor::Editor(Handover original, fs::path file)
    : original_(std::move(original)), file_(std::move(file)) {
  states_.emplace_back(Original{original_.splats, original_.notes.sky, original_.site});
  saved_ = text_if_there(file_);
  if (saved_) list_ = edits::read_list(JsonReader(file_, *saved_));
  try {
    for (; count_ < list_.size(); ++count_) states_.push_back(after(list_[count_].edit));
  } catch (const Error& error) {
    replay_failure_ = fmt::format("{} is shown only up to its edit {}: {}", file_.string(),
                                  count_ + 1, error.what());
    save_failure_ = replay_failure_;
    list_.resize(count_);
  }
}

Edited Editor::after(const edits::Edit& edit) const {
  Edited next = states_[count_];
  next.apply(edit, {original_.splats, original_.notes.sky, original_.site});
  return next;
}

Splats Editor::splats_marking(const Edited& next) const {
  constexpr Vec3f kMark{1, 0.15F, 0.55F};
  const std::vector<bool>& dropped = states_[count_].dropped;
  Splats splats = original_.splats;
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    if (!next.dropped[i]) return;
    for (Vec3f& coefficient : sh_of(splats, i)) coefficient = 0.4F * coefficient;
    sh_of(splats, i)[0] += 0.6F * constant_band_for(kMark);
  });
  keep_if(splats, [&](size_t i) { return !dropped[i]; });
  return splats;
}

void Editor::show(const Edited& next, const std::function<void(const Splats&)>& upload) {
  std::pair wanted{states_[count_].dropped, next.dropped};
  if (shown_ == wanted) return;
  shown_.reset();
  if (next.kept() == original_.splats.size()) {
    upload(original_.splats);
  } else {
    upload(splats_marking(next));
  }
  shown_ = std::move(wanted);
}

void Editor::show(const Edited& next, EngineQueue& queue) {
  show(next, [&](const Splats& splats) {
    queue.run([&](Engine& engine) { engine.set_splats(splats); });
  });
}

void Editor::show_in(Engine& engine) {
  const std::scoped_lock lock(mutex_);
  show(states_[count_], [&](const Splats& splats) { engine.set_splats(splats); });
}

Handover Editor::into_trimmed() && {
  original_.trim(states_[count_]);
  return std::move(original_);
}

std::optional<Vec3d> Editor::pick(Vec3d origin, Vec3d direction, double spread) {
  const std::scoped_lock lock(mutex_);
  return splat::pick(original_.splats, original_.notes.sky, origin, direction, spread,
                     states_[count_].dropped);
}

Handover Editor::result(bool is_page) {
  const std::scoped_lock lock(mutex_);
  Handover result = original_;
  if (is_page) result.notes.origin = {};
  result.carry_out(states_[count_]);
  return result;
}

std::vector<bool> Editor::dropped() {
  const std::scoped_lock lock(mutex_);
  return states_[count_].dropped;
}

std::string Editor::state_json() {
  const std::scoped_lock lock(mutex_);
  const Edited& edited = states_[count_];
  return page_text({{"count", count_},
                    {"undone", list_.size() - count_},
                    {"splats", edited.kept()},
                    {"world", frame_json(edited.world)},
                    {"isInWorld", edited.is_in_world},
                    {"hasSky", edited.sky.exists()},
                    {"hasCameras", !original_.site.views.empty()},
                    {"file", file_.string()},
                    {"failure", save_failure_}});
}

void Editor::save() {
  if (!replay_failure_.empty()) throw Error(replay_failure_);
  if (text_if_there(file_) != saved_)
    throw FileError(file_, "has been changed by another viewer or program; start this one again");
  if (count_ == 0) {
    fs::remove(file_);
  } else {
    write_file(file_, edits::list_json(std::span(list_).first(count_)));
  }
  saved_ = text_if_there(file_);
}

void Editor::step_to(size_t count, EngineQueue& queue) {
  count_ = count;
  // An edit that cannot be saved still holds, so that the result can be downloaded.
  try {
    save();
    save_failure_.clear();
  } catch (const std::runtime_error& error) {
    save_failure_ = error.what();
  }
  show(states_[count_], queue);
}

void Editor::add(const JsonReader& edit, EngineQueue& queue) {
  const std::scoped_lock lock(mutex_);
  edits::Listed listed = edits::read_edit(edit);
  Edited next = after(listed.edit);
  if (next.kept() == 0) throw Refusal(409, "That would leave no splats.");
  list_.resize(count_);
  states_.erase(states_.begin() + static_cast<ptrdiff_t>(count_) + 1, states_.end());
  list_.push_back(std::move(listed));
  states_.push_back(std::move(next));
  step_to(count_ + 1, queue);
}

void Editor::undo(EngineQueue& queue) {
  const std::scoped_lock lock(mutex_);
  if (count_ > 0) step_to(count_ - 1, queue);
}

void Editor::redo(EngineQueue& queue) {
  const std::scoped_lock lock(mutex_);
  if (count_ < list_.size()) step_to(count_ + 1, queue);
}

size_t Editor::preview(const JsonReader& edit, EngineQueue& queue) {
  const std::scoped_lock lock(mutex_);
  const Edited next = edit.is_null() ? states_[count_] : after(edits::read_edit(edit).edit);
  show(next, queue);
  return states_[count_].kept() - next.kept();
}

}  // namespace splat::viewer
