// Writes streamed SOG: a SOG model for each piece of a DetailTree, and one for the sky.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <numeric>

#include "formats/models/chunk_folder.h"
#include "formats/models/notes.h"
#include "formats/models/sog.h"
#include "formats/models/sog_write.h"
#include "model/detail_tree.h"
#include "model/edit.h"

namespace splat {
namespace {

// A viewer loads the environment whole before anything else, so a larger sky goes into the tree.
constexpr size_t kMostEnvironmentSplats = 65'536;
// Merged splats' SH are averages, which a small palette serves.
constexpr size_t kFineSplatsPerEntry = 4;
constexpr size_t kCoarseSplatsPerEntry = 16;
constexpr const char* kEnvironmentFolder = "env";

std::string chunk_name(int level, size_t index) { return fmt::format("{}_{}", level, index); }

class StreamedIndex {
 public:
  explicit StreamedIndex(const DetailTree& tree)
      : tree_(tree), runs_(tree.leaves().size(), std::vector<Piece::Run>(tree.levels())) {}

  // From any thread.
  void add(const Piece& piece) {
    for (size_t k = 0; k < piece.runs.size(); ++k)
      runs_[piece.first_leaf + k][piece.level] = piece.runs[k];
  }

  // `more` is further members, each with a comma after it.
  [[nodiscard]] std::string text(const std::string& folder, const std::string& more) const {
    std::vector<size_t> counts(tree_.levels());
    std::vector<std::string> names;
    for (int level = 0; level < tree_.levels(); ++level) {
      for (const auto& leaf : runs_) counts[level] += leaf[level].count;
      for (size_t k = 0; k < tree_.pieces_in(level); ++k)
        names.push_back(fmt::format(R"("{}/{}/{}")", folder, chunk_name(level, k), sog::kMetaName));
    }
    return fmt::format(R"({{"version":1,"asset":{{{}}},"count":{},"counts":[{}],"lodLevels":{},{})"
                       R"("filenames":[{}],"tree":{}}})",
                       kOwnGenerator, std::reduce(counts.begin(), counts.end()),
                       fmt::join(counts, ","), tree_.levels(), more, fmt::join(names, ","),
                       node(0, runs_.size()));
  }

 private:
  [[nodiscard]] std::string node(size_t first, size_t leaves) const {
    Bounds bounds;
    for (const auto& leaf : std::span(runs_).subspan(first, leaves)) {
      for (const Piece::Run& run : leaf) bounds.include(run.bounds);
    }
    const size_t half = leaves / 2;
    const auto& [low, high] = bounds;
    return fmt::format(R"({{"bound":{{"min":[{},{},{}],"max":[{},{},{}]}},{}}})", low.x, low.y,
                       low.z, high.x, high.y, high.z,
                       leaves == 1 ? levels_of(first)
                                   : fmt::format(R"("children":[{},{}])", node(first, half),
                                                 node(first + half, half)));
  }

  [[nodiscard]] std::string levels_of(size_t leaf) const {
    std::vector<std::string> levels;
    size_t first_file = 0;
    for (int level = 0; level < tree_.levels(); ++level) {
      const Piece::Run& run = runs_[leaf][level];
      const size_t pieces = tree_.pieces_in(level);
      levels.push_back(fmt::format(R"("{}":{{"file":{},"offset":{},"count":{},"error":{:.3g}}})",
                                   level, first_file + leaf * pieces / runs_.size(), run.offset,
                                   run.count, run.error));
      first_file += pieces;
    }
    return fmt::format(R"("lods":{{{}}})", fmt::join(levels, ","));
  }

  const DetailTree& tree_;
  std::vector<std::vector<Piece::Run>> runs_;  // By leaf, and then by level.
};

}  // namespace

void write_streamed_sog(ModelTarget& target, const Splats& splats) {
  std::vector<uint32_t> ground = part_of(splats, target.options.sky, false);
  std::vector<uint32_t> sky = part_of(splats, target.options.sky, true);
  if (ground.empty() || sky.size() > kMostEnvironmentSplats) {
    ground.insert(ground.end(), sky.begin(), sky.end());
    sky.clear();
  }

  ChunkFolder folder(target.path);
  const auto add = [&](const std::string& name, const Splats& part, sog::Encoding encoding) {
    encoding.version = *target.options.version;
    const std::vector<ZipEntry> files = sog::encode(part, encoding);
    for (const ZipEntry& file : files) folder.add(name + "/" + file.name, file.bytes);
    return sog::image_bytes(files);
  };
  std::atomic<size_t> finest_bytes = 0;
  if (!sky.empty()) {
    finest_bytes +=
        add(kEnvironmentFolder, gathered(splats, sky), {.splats_per_entry = kCoarseSplatsPerEntry});
  }
  const DetailTree tree(splats, std::move(ground),
                        target.options.piece_splats.value_or(kPieceSplats));
  StreamedIndex index(tree);
  tree.make_pieces([&](const Piece& piece) {
    const bool is_finest = piece.level == 0;
    if (is_finest) sog::check_positions(target, piece.splats);
    const size_t bytes =
        add(chunk_name(piece.level, piece.index), piece.splats,
            {.keeps_order = true,
             .splats_per_entry = is_finest ? kFineSplatsPerEntry : kCoarseSplatsPerEntry});
    if (is_finest) finest_bytes += bytes;
    index.add(piece);
  });
  target.check_packing(splats, finest_bytes);

  folder.commit([&](const std::string& name) {
    std::string more;
    if (const std::string notes = notes_members(target.options); !notes.empty())
      more = fmt::format(R"("extras":{{{}}},)", notes);
    if (!sky.empty())
      more += fmt::format(R"("environment":"{}/{}/{}",)", name, kEnvironmentFolder, sog::kMetaName);
    return index.text(name, more);
  });
}

}  // namespace splat
