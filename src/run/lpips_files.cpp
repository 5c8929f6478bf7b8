#include "run/lpips_files.h"

#include "base/errors.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/process.h"
#include "base/sha256.h"
#include "base/system.h"

namespace splat {
namespace {

struct PublishedFile {
  const char* name;
  const char* sha256;
  const char* url;
  size_t download_bytes;
};

constexpr PublishedFile kBackbone{
    "model.safetensors", "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    "https://huggingface.co/timm/vgg16.tv_in1k/resolve/b8d8aa2dd860af9233c8c67385a8097fd6c35d3f/"
    "model.safetensors",
    553'432'986};
constexpr PublishedFile kImportance{
    "vgg.pth", "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
    "https://raw.githubusercontent.com/richzhang/PerceptualSimilarity/"
    "082bb24f84c091ea94de2867d34c4544f68e0963/lpips/weights/v0.1/vgg.pth",
    7'289};

constexpr const char* kOwnFolder = "give --lpips-weights a folder that holds the files";

void download(const PublishedFile& file, const fs::path& path, Observer& observer) {
  capture::require_programs({"curl"}, "downloading the weights of LPIPS");
  make_folder(path.parent_path());
  {
    const FileWriter can_be_written(path);
  }
  const auto size = static_cast<double>(file.download_bytes);
  observer.notice(fmt::format("Downloading {:.1f} MB for LPIPS, once, from {} to {}.", size / 1e6,
                              file.url, path.string()));
  std::string bytes;
  bytes.reserve(file.download_bytes);
  const auto take = [&](std::string_view piece) {
    bytes += piece;
    if (bytes.size() > file.download_bytes)
      throw work_error("{} sent more than the published file; {}", file.url, kOwnFolder);
    observer.show(static_cast<double>(bytes.size()) / size, file.name);
  };
  try {
    capture::run({.words = {"curl", "--fail", "--location", "--silent", "--show-error",
                            "--connect-timeout", "30", "--speed-time", "60", file.url},
                  .output = take,
                  .stop = [&] { return observer.stop(); }});
  } catch (const capture::ProgramFailed& failure) {
    throw work_error("cannot download {}; try again, or {}: {}", file.url, kOwnFolder,
                     failure.what());
  }
  if (platform::sha256(bytes) != file.sha256) {
    throw work_error("what {} sent does not have the published SHA-256; try again, or {}", file.url,
                     kOwnFolder);
  }
  write_file(path, bytes);
}

fs::path weights_cache() {
  const std::optional<fs::path> cache = platform::cache_folder();
  if (!cache) throw work_error("there is no cache folder to download into; {}", kOwnFolder);
  return *cache / "splat" / "lpips";
}

}  // namespace

Lpips open_lpips(const fs::path& folder, Observer& observer) {
  const auto fetch = [&](const PublishedFile& file) {
    const fs::path path = (folder.empty() ? weights_cache() : folder) / file.name;
    if (folder.empty() && !is_there(path)) download(file, path, observer);
    return path;
  };
  const auto check = [&](const PublishedFile& file, const fs::path& path, std::string_view bytes) {
    if (platform::sha256(bytes) == file.sha256) return;
    if (folder.empty()) throw FileError(path, "is damaged; delete it, and it is downloaded again");
    observer.warn(
        fmt::format("{} is not the published file, so lpips may not compare with published figures",
                    path.string()));
  };
  // The small one first, so that a fault shows early.
  const fs::path importance_path = fetch(kImportance);
  const MappedFile importance(importance_path);
  check(kImportance, importance_path, importance.bytes());
  const fs::path backbone_path = fetch(kBackbone);
  const MappedFile backbone(backbone_path);
  check(kBackbone, backbone_path, backbone.bytes());
  LpipsWeights weights = parse_vgg16(backbone_path, backbone.bytes());
  add_importance(weights, importance_path, importance.bytes());
  return Lpips(std::move(weights));
}

}  // namespace splat
