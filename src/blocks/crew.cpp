#include "blocks/crew.h"

#include <fmt/ranges.h>

#include <atomic>
#include <mutex>

#include "base/errors.h"
#include "base/system.h"
#include "base/threads.h"
#include "blocks/jobs.h"
#include "blocks/worker.h"
#include "run/allowed.h"
#include "run/json.h"
#include "train/engines.h"

namespace splat::blocks {
namespace {

// The one that is named, or else the default card and those like it: others may round differently.
std::vector<Device> cards_for(const Settings& settings) {
  const EngineKind kind = engine_request(settings).kind;
  if (!is_gpu(kind)) return {};
  const Device first = describe(kind, settings.device_index);
  if (!first.unavailable.empty()) throw Error(first.unavailable);
  if (settings.device_index) return {first};
  std::vector<Device> cards = devices(kind);
  std::erase_if(cards, [&](const Device& card) {
    return !card.unavailable.empty() || card.name != first.name;
  });
  return cards;
}

Settings on_card(Settings settings, const Device& card) {
  settings.device = card.kind == EngineKind::cuda ? DeviceChoice::cuda : DeviceChoice::vulkan;
  settings.device_index = card.index;
  return settings;
}

size_t host_memory_of(const Settings& settings) {
  return settings.max_host_memory > 0 ? settings.max_host_memory
                                      : platform::free_memory_bytes() / 2;
}

// Keeps what a worker's thread says, for the one that may speak to the job's observer.
class Relay final : public Observer {
 public:
  void say(Level level, const std::string& text) override {
    const std::scoped_lock lock(mutex_);
    said_.emplace_back(level, text);
  }
  void show(double fraction, std::string_view text) override {
    const std::scoped_lock lock(mutex_);
    shown_.emplace(fraction, text);
  }
  bool stop() override { return is_stopping_; }
  void halt() { is_stopping_ = true; }

  void pass_to(Observer& observer) {
    const auto [said, shown] = [&] {
      const std::scoped_lock lock(mutex_);
      return std::pair(std::exchange(said_, {}), std::exchange(shown_, {}));
    }();
    for (const auto& [level, text] : said)
      level == Level::warning ? observer.warn(text) : observer.say(level, text);
    if (shown) observer.show(shown->first, shown->second);
    if (observer.stop()) halt();
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Level, std::string>> said_;
  std::optional<std::pair<double, std::string>> shown_;
  std::atomic<bool> is_stopping_ = false;
};

// Two for a card keep it busy, if there is room for the photos of both.
size_t count_workers(const Plan& plan, size_t host_memory, size_t cards, size_t blocks) {
  const size_t photos = std::ranges::max_element(plan.blocks, {}, &Block::photo_bytes)->photo_bytes;
  return lesser((photos + photos / 8 <= host_memory / (2 * cards) ? 2 : 1) * cards, blocks);
}

// Each worker takes the next block that is left. If one fails, the others save their work and stop.
void train_on_cards(std::span<const Device> cards, const Planned& planned, Settings shared,
                    std::span<const size_t> blocks, std::vector<uint8_t>& trained,
                    Observer& observer) {
  observer.becomes_stoppable();
  if (cards.size() > 1)
    observer.notice(fmt::format("Spreading {} blocks over {} cards.", blocks.size(), cards.size()));
  const size_t host_memory = host_memory_of(shared);
  std::vector<Relay> relays(
      count_workers(planned.plan(), host_memory, cards.size(), blocks.size()));
  shared.max_host_memory = divide_up(host_memory, relays.size());
  const int threads = divide_up(thread_count(), static_cast<int>(cards.size()));
  std::vector<std::mutex> turns(cards.size());
  std::atomic<size_t> next = relays.size();
  std::once_flag has_failed;
  std::exception_ptr failure;
  std::vector<std::future<void>> workers;
  for (size_t worker = 0; worker < relays.size(); ++worker) {
    const size_t card = worker % cards.size();
    const Station station{on_card(shared, cards[card]), &turns[card]};
    workers.push_back(std::async(std::launch::async, [&, worker, station] {
      try {
        with_threads(threads, [&] {
          for (size_t i = worker; i < blocks.size(); i = next++)
            trained[i] = train_block(planned, blocks[i], station, relays[worker]) ? 1 : 0;
        });
      } catch (...) {
        std::call_once(has_failed, [&] { failure = std::current_exception(); });
        for (Relay& relay : relays) relay.halt();
      }
    }));
  }
  const auto pass_on = [&] {
    for (Relay& relay : relays) relay.pass_to(observer);
  };
  for (const auto& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) pass_on();
  }
  pass_on();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::vector<size_t> train_share(const Planned& planned, Share share, Observer& observer) {
  std::erase_if(share.blocks, [&](size_t block) { return planned.report_of(block).has_value(); });
  if (share.blocks.empty()) return {};
  Settings settings = planned.settings();
  std::vector<Device> cards = cards_for(settings);
  if (share.local_rank && !cards.empty()) cards = {cards[*share.local_rank % cards.size()]};
  if (settings.max_host_memory == 0 && share.local_size > 1)
    settings.max_host_memory = host_memory_of(settings) / share.local_size;
  cards.resize(lesser(cards.size(), share.blocks.size()));
  std::vector<uint8_t> trained(share.blocks.size());
  if (!cards.empty()) {
    train_on_cards(cards, planned, settings, share.blocks, trained, observer);
  } else {
    for (size_t i = 0; i < trained.size(); ++i)
      trained[i] = train_block(planned, share.blocks[i], {settings}, observer) ? 1 : 0;
  }
  std::vector<size_t> blocks;
  for (size_t i = 0; i < trained.size(); ++i) {
    if (trained[i] != 0) blocks.push_back(share.blocks[i]);
  }
  return blocks;
}

Report run_train(const v1::BlockJob& job, const SettingSources& sources, Observer& observer) {
  kBlockIndex.check(job.index);
  const Planned planned(job.run, sources);
  const size_t count = planned.plan().blocks.size();
  const std::vector<size_t> trained =
      with_threads(resolve_threads(planned.settings().threads),
                   [&] { return train_share(planned, share_of(count, job.index), observer); });
  size_t done = 0;
  for (size_t block = 0; block < count; ++block) done += planned.report_of(block) ? 1 : 0;
  const std::string what =
      trained.empty() ? "Nothing was left to train"
                      : fmt::format("Trained block{} {} in {:.1f} s", trained.size() > 1 ? "s" : "",
                                    fmt::join(trained, ", "), observer.seconds());
  return observer.report(
      fmt::format("{}. {} of {} blocks are done.", what, done, count),
      indented(
          {{"folder", job.run.string()}, {"trained", trained}, {"done", done}, {"blocks", count}}));
}

}  // namespace splat::blocks
