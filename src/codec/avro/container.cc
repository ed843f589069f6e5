#include "codec/avro/container.h"

#include <arrow/result.h>
#include <arrow/util/compression.h>

#include <bit>

#include "base/crc32.h"
#include "base/ids.h"
#include "base/text.h"
#include "codec/avro/binary.h"
#include "codec/bytes/compression.h"

namespace freshet::codec::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr std::int64_t kSyncSize = 16;
constexpr Bytes kLargestHeader = 16 * kMiB;

const std::uint8_t* as_bytes(std::string_view view) { return reinterpret_cast<const std::uint8_t*>(view.data()); }

std::unexpected<Error> damaged(std::string_view how) { return invalid("it is damaged ({})", how); }

std::string deflated(std::string_view bytes) {
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  options.compression_level = 1;
  const auto codec = arrow::util::Codec::Create(arrow::Compression::GZIP, options).ValueOrDie();
  std::string block(codec->MaxCompressedLen(std::ssize(bytes), as_bytes(bytes)), '\0');
  block.resize(*codec->Compress(std::ssize(bytes), as_bytes(bytes), std::ssize(block),
                                reinterpret_cast<std::uint8_t*>(block.data())));
  return block;
}

// `start` is its first byte, if that has been read.
Result<std::int64_t> read_integer(ByteStream& file, std::string start = {}) {
  while (start.empty() || (start.back() & 0x80) != 0) {
    TRY_ASSIGN(const std::string byte, file.read_exactly(1));
    start += byte;
    if (start.size() > 10) return damaged("a number has no end");
  }
  return Reader(start).integer();
}

Result<std::string> read_bytes(ByteStream& file, Bytes limit) {
  TRY_ASSIGN(const Bytes size, read_integer(file));
  if (size < 0 || size > limit) return invalid("it is damaged, or has a block of more than {}", format_size(limit));
  return file.read_exactly(size);
}

// Avro puts the CRC-32 of the data after a snappy block.
Result<std::string> expand_snappy(std::string_view block) {
  std::uint32_t crc = 0;
  if (block.size() < sizeof crc) return cut_short();
  block.copy(reinterpret_cast<char*>(&crc), sizeof crc, block.size() - sizeof crc);
  TRY_ASSIGN(std::string records, decompress_block(Compression::snappy, block.substr(0, block.size() - sizeof crc)));
  if (crc32_of(records) != std::byteswap(crc)) return damaged("a checksum is wrong");
  return records;
}

Result<std::string> expand(const std::string& codec, std::string block) {
  if (codec == "null") return block;
  if (codec == "deflate") return decompress_block(Compression::deflate, block);
  if (codec == "snappy") return expand_snappy(block);
  if (codec == "zstandard") return decompress_block(Compression::zstd, block);
  if (codec == "bzip2") return decompress_block(Compression::bzip2, block);
  return invalid("the Avro codec '{}' is not supported; use deflate, snappy, zstandard or bzip2", excerpt(codec));
}

}  // namespace

std::string write_container(Metadata metadata, std::string_view schema, std::int64_t count, std::string_view records) {
  metadata["avro.schema"] = schema;
  metadata["avro.codec"] = "deflate";
  const std::string sync = random_uuid().substr(0, kSyncSize);
  Writer file;
  file.raw(kMagic);
  file.array(metadata, [&](const auto& entry) {
    file.bytes(entry.first);
    file.bytes(entry.second);
  });
  file.raw(sync);
  if (count > 0) {
    file.integer(count);
    file.bytes(deflated(records));
    file.raw(sync);
  }
  return file.written();
}

Result<Container> read_container(std::string_view file) {
  const StreamPtr stream = stream_of(file);
  TRY_ASSIGN(const Header header, read_header(*stream));
  Container container{header.metadata};
  for (;;) {
    TRY_ASSIGN(const auto block, read_block(*stream, header));
    if (!block) return container;
    container.count += block->count;
    container.records += block->records;
  }
}

Result<Header> read_header(ByteStream& file) {
  TRY_ASSIGN(const std::string magic, file.read_exactly(kMagic.size()));
  if (magic != kMagic) return invalid("it is not an Avro container file");
  Header header{{{"avro.codec", "null"}}};
  for (Bytes room = kLargestHeader;;) {
    TRY_ASSIGN(std::int64_t count, read_integer(file));
    if (count == 0) break;
    if (count < 0) TRY(read_integer(file));
    for (; count != 0; count += count < 0 ? 1 : -1) {
      TRY_ASSIGN(const std::string key, read_bytes(file, room));
      TRY_ASSIGN(header.metadata[key], read_bytes(file, room));
      room -= std::ssize(key) + std::ssize(header.metadata[key]) + 1;
    }
  }
  TRY_ASSIGN(header.sync, file.read_exactly(kSyncSize));
  return header;
}

Result<std::optional<Block>> read_block(ByteStream& file, const Header& header) {
  TRY_ASSIGN(std::string start, file.read_text(1));
  if (start.empty()) return std::nullopt;
  TRY_ASSIGN(const std::int64_t count, read_integer(file, std::move(start)));
  TRY_ASSIGN(std::string stored, read_bytes(file, kLargestBlock));
  TRY_ASSIGN(const std::string sync, file.read_exactly(kSyncSize));
  if (sync != header.sync || count < 0 || count > kLargestBlock) return damaged("a block does not end where it should");
  auto records = expand(header.metadata.at("avro.codec"), std::move(stored));
  if (!records && is_cut_short(records.error())) return damaged("a block stops short");
  TRY(records);
  return Block{count, *std::move(records)};
}

}  // namespace freshet::codec::avro
