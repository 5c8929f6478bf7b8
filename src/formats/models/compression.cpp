#include "formats/models/compression.h"

#include <zip.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text_reader.h"
#include "model/packing.h"

namespace splat {
namespace {

constexpr size_t kBlock = 1 << 20;
constexpr size_t kGzipHeaderBytes = 10;
constexpr size_t kGzipFlagsAt = 3;
constexpr char kGzipCommentFlag = 16;

template <class T, class Free>
auto owned(T* pointer, Free free) {
  if (pointer == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Free>(pointer, free);
}

const Bytef* zlib_bytes(std::string_view bytes) {
  return reinterpret_cast<const Bytef*>(bytes.data());
}

// Raw deflate that ends on a byte, so that blocks can be joined.
std::string deflate_block(std::string_view bytes, bool last) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) {
    throw std::bad_alloc();
  }
  const auto end = owned(&stream, deflateEnd);
  constexpr size_t kFlushBytes = 16;
  std::string packed(deflateBound(&stream, bytes.size()) + kFlushBytes, 0);
  stream.next_in = zlib_bytes(bytes);
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  if (deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) != (last ? Z_STREAM_END : Z_OK)) {
    throw Error("gzip compression failed");
  }
  packed.resize(stream.total_out);
  return packed;
}

// Room for more at the end of `bytes`, which stay within `limit`.
std::span<char> grow(std::string& bytes, size_t limit) {
  const size_t filled = bytes.size();
  bytes.resize(std::min(filled + kBlock, limit));
  return std::span(bytes).subspan(filled);
}

}  // namespace

std::string gzip(std::string_view bytes, std::string_view comment) {
  std::vector<std::string> blocks(bytes.size() / kBlock + 1);
  parallel_each(blocks.size(), [&](size_t i) {
    blocks[i] = deflate_block(bytes.substr(i * kBlock, kBlock), i + 1 == blocks.size());
  });
  std::string packed("\x1f\x8b\x08\0\0\0\0\0\0\xff", kGzipHeaderBytes);  // No name, date or system.
  if (!comment.empty()) {
    packed[kGzipFlagsAt] = kGzipCommentFlag;
    packed.append(comment).push_back(0);
  }
  for (const std::string& block : blocks) packed += block;
  const std::array trailer{static_cast<uint32_t>(crc32_z(0, zlib_bytes(bytes), bytes.size())),
                           static_cast<uint32_t>(bytes.size())};
  return packed.append(bytes_of(std::span<const uint32_t>(trailer)));
}

std::string_view gzip_comment(std::string_view bytes) {
  if (bytes.size() < kGzipHeaderBytes || bytes[kGzipFlagsAt] != kGzipCommentFlag) return {};
  bytes.remove_prefix(kGzipHeaderBytes);
  return bytes.substr(0, bytes.find('\0'));
}

std::string gunzip(const fs::path& path, std::string_view bytes, size_t expected, size_t limit) {
  constexpr int kGzipOnly = 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const auto end = owned(&stream, inflateEnd);
  std::string content;
  for (int status = Z_OK; status != Z_STREAM_END && content.size() < limit;) {
    const std::string_view input = bytes.substr(stream.total_in, kBlock);
    const std::span<char> room = grow(content, limit);
    stream.next_in = zlib_bytes(input);
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = room.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw file_error(path, "its gzip data is cut short or damaged, after {} of {} bytes",
                       stream.total_out, expected);
    }
    content.resize(stream.total_out);
  }
  return content;
}

std::string zstd(std::string_view bytes) {
  const auto context = owned(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(bytes.size()), 0);
  const size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error("Zstandard compression failed");
  packed.resize(size);
  return packed;
}

std::string unzstd(const fs::path& path, std::string_view bytes, size_t size) {
  const auto context = owned(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  std::string content;
  bool whole = false;
  for (bool going = true; going && !whole && content.size() <= size;) {
    const std::span<char> room = grow(content, size + 1);
    ZSTD_outBuffer output{room.data(), room.size(), 0};
    const size_t left = ZSTD_decompressStream(context.get(), &output, &input);
    content.resize(content.size() - room.size() + output.pos);
    whole = left == 0 && input.pos == input.size;
    going = ZSTD_isError(left) == 0 && (output.pos > 0 || input.pos < input.size);
  }
  if (!whole || content.size() != size) {
    throw FileError(path, "its Zstandard data is cut short or damaged");
  }
  return content;
}

std::string make_zip(std::span<const ZipEntry> entries) {
  constexpr time_t kDate = 946728000;  // Noon on 1 January 2000.
  const auto check = [](bool done) {
    if (!done) throw Error("making a zip archive failed");
  };
  const auto buffer = owned(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  auto archive = owned(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  zip_source_keep(buffer.get());
  for (const auto& [name, bytes] : entries) {
    zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    check(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0 &&
          zip_file_set_mtime(archive.get(), index, kDate, 0) == 0);
  }
  check(zip_close(archive.get()) == 0);
  [[maybe_unused]] const zip_t* freed_by_closing = archive.release();

  zip_stat_t stat;
  check(zip_source_stat(buffer.get(), &stat) == 0 && zip_source_open(buffer.get()) == 0);
  std::string bytes(stat.size, 0);
  check(std::cmp_equal(zip_source_read(buffer.get(), bytes.data(), bytes.size()), bytes.size()));
  return bytes;
}

ZipReader::ZipReader(fs::path path, std::string_view bytes)
    : path_(std::move(path)), size_(bytes.size()) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    zip_source_free(source);
    throw file_error(path_,
                     "is a zip archive that is cut short or damaged: its {} "
                     "bytes do not end in a list of files",
                     size_);
  }
  archive_.reset(archive, zip_discard);
}

std::optional<std::string> ZipReader::find(const std::string& name) const {
  for (const zip_flags_t flags : {ZIP_FL_NOCASE, ZIP_FL_NOCASE | ZIP_FL_NODIR}) {
    zip_stat_t stat;
    if (zip_stat(archive_.get(), name.c_str(), flags, &stat) == 0) return stat.name;
  }
  return std::nullopt;
}

std::string ZipReader::read(const std::string& name) const {
  const std::optional<std::string> found = find(name);
  zip_stat_t stat;
  if (!found || zip_stat(archive_.get(), found->c_str(), 0, &stat) != 0) {
    throw FileError(path_, "is a zip archive without " + excerpt(name));
  }
  if (stat.comp_size > size_ || stat.size > kFreeBytes + kMaxExpansion * stat.comp_size) {
    throw file_error(path_, "{} claims {} bytes, over {} times what is stored", excerpt(name),
                     stat.size, kMaxExpansion);
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive_.get(), stat.index, 0), zip_fclose);
  if (!file) {
    throw file_error(path_, "cannot read {}: {}", excerpt(name), zip_strerror(archive_.get()));
  }
  // The checksum is tested only by a read that reaches the end.
  std::string bytes(stat.size, 0);
  char spare = 0;
  if (!std::cmp_equal(zip_fread(file.get(), bytes.data(), bytes.size()), bytes.size()) ||
      zip_fread(file.get(), &spare, 1) != 0) {
    throw FileError(path_, excerpt(name) + " is damaged");
  }
  return bytes;
}

}  // namespace splat
