#include "base/sha256.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#ifdef __APPLE__
#include <CommonCrypto/CommonDigest.h>
#else
#include <openssl/sha.h>
#endif

namespace splat::platform {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
#ifdef __APPLE__
  CC_SHA256(bytes.data(), static_cast<CC_LONG>(bytes.size()), digest.data());
#else
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
#endif
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace splat::platform
