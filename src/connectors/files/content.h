// What the coordinator and its workers must agree on about a file's bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "codec/bytes/compression.h"
#include "model/definition/format.h"
#include "storage/store.h"

namespace freshet::connectors {

// Reads an object from `begin` to `end`, and computes the checksum of those bytes on the way.
class ObjectStream final : public codec::ByteStream {
 public:
  ObjectStream(storage::ObjectReader& object, Bytes begin, Bytes end) : object_(object), at_(begin), end_(end) {}
  Result<Bytes> read(std::span<char> into) override;
  // Reads what is left, and returns the checksum from `begin` to `end`.
  Result<std::uint32_t> finish_checksum();

 private:
  storage::ObjectReader& object_;
  Bytes at_;
  Bytes end_;
  std::uint32_t crc_ = 0;
};

Result<std::uint32_t> checksum(storage::ObjectReader& file, Bytes begin, Bytes end);

struct FileContent {
  Format::Kind kind = Format::Kind::json;
  codec::Compression compression = codec::Compression::none;
  std::string encoding;
  std::string stored_head;  // The start of the file, decompressed.
  std::string head;         // The same, converted to UTF-8. Only for text.

  // Whether its records' bytes are the file's own.
  [[nodiscard]] bool is_plain() const { return compression == codec::Compression::none && encoding.empty(); }
  // The character that lines are counted by.
  [[nodiscard]] char line_end() const;
};

// The stated format, or else what the name's ending says, or else JSON.
Format::Kind kind_by_name(const Format& format, std::string_view name);

// Finds the format, compression and encoding, as if the file ended at `size`. Fault::invalid is the file's defect.
Result<FileContent> identify(storage::ObjectReader& file, Bytes size, std::string_view name, const Format& format);

// The first place at or after `from` where the file may be cut between records; `end` if there is none before that.
Result<Bytes> find_cut(storage::ObjectReader& file, std::string_view name, const Format& format, Bytes from, Bytes end);

// About how many bytes of text each byte of a compressed file holds, going by its start. 0 for any other file.
Result<double> text_per_byte(storage::ObjectReader& file, std::string_view name, const Format& format);

}  // namespace freshet::connectors
