#include "viewer/lobby.h"

#include "viewer/page_files.h"

namespace splat::viewer {

void Lobby::show(double fraction, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  search_.fraction = fraction;
  search_.text = text;
}

void Lobby::show(sfm::Glimpse glimpse) {
  const std::scoped_lock lock(mutex_);
  glimpse_ = std::make_shared<const sfm::Glimpse>(std::move(glimpse));
  ++search_.glimpses;
}

void Lobby::fail(const std::string& cause) {
  std::unique_lock lock(mutex_);
  search_.failure = cause;
  // A browser lets a hidden page ask only once a second.
  told_.wait_for(lock, std::chrono::milliseconds(1500), [&] { return !is_awaited_; });
}

Reply Lobby::answer(const Request& request, const std::string& token) {
  if (request.method != "GET") throw Refusal(409, "Nothing is training yet.");
  if (request.path != "/poses") return page_file(request.path, token);
  std::unique_lock lock(mutex_);
  const Search search = search_;
  const std::shared_ptr<const sfm::Glimpse> glimpse = glimpse_;
  is_awaited_ = search.failure.empty();
  lock.unlock();
  told_.notify_one();
  const bool has_seen = field(request.query, "seen") == std::to_string(search.glimpses);
  return {search_json(search, has_seen ? std::nullopt : std::optional(sketch_of(*glimpse))), kJson};
}

}  // namespace splat::viewer
