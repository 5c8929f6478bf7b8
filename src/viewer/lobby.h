// What the page of `train --view` shows while the poses are being found.
#pragma once

#include <condition_variable>
#include <mutex>

#include "viewer/http.h"
#include "viewer/messages.h"

namespace splat::viewer {

class Lobby {
 public:
  explicit Lobby(std::string title) : search_{.title = std::move(title)} {}

  // For the job's thread.
  void show(double fraction, std::string_view text);
  void show(sfm::Glimpse glimpse);
  // Waits a moment for an open page to hear of it, as the program is about to end.
  void fail(const std::string& cause);

  // For the server's threads.
  Reply answer(const Request& request, const std::string& token);

 private:
  std::mutex mutex_;
  std::condition_variable told_;
  Search search_;
  std::shared_ptr<const sfm::Glimpse> glimpse_ = std::make_shared<sfm::Glimpse>();
  bool is_awaited_ = false;  // A page has asked, and has heard of no failure.
};

}  // namespace splat::viewer
