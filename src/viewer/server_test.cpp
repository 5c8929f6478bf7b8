#include "viewer/server.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <future>
#include <thread>

namespace splat::viewer {
namespace {

TEST(Server, FinishesAReplyThatIsUnderWayWhenItStops) {
  std::promise<void> asked;
  const std::future<void> has_asked = asked.get_future();
  auto server = std::make_unique<Server>(Address{.port = 0});
  server->start([&](const Request&) {
    asked.set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return Reply{"last words", kPlainText};
  });
  const std::string url = server->url();
  const int port = std::stoi(url.substr(url.rfind(':') + 1));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_GE(client, 0);
  ASSERT_EQ(connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  const std::string request =
      fmt::format("GET /?token={} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nConnection: close\r\n\r\n",
                  server->token(), port);
  ASSERT_EQ(write(client, request.data(), request.size()), std::ssize(request));
  ASSERT_EQ(has_asked.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  server.reset();

  std::string reply;
  std::array<char, 1024> part{};
  for (ssize_t size = 0; (size = read(client, part.data(), part.size())) > 0;)
    reply.append(part.data(), size);
  close(client);
  EXPECT_THAT(reply, testing::EndsWith("\r\n\r\nlast words"));
}

}  // namespace
}  // namespace splat::viewer
