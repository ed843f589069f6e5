#include "codec/records/registry_header.h"

#include <algorithm>
#include <bit>

#include "base/ids.h"
#include "codec/avro/binary.h"
#include "codec/bytes/compression.h"
#include "model/schema/schema.h"

namespace freshet::codec {
namespace {

// Confluent's SchemaId: a 0 and a number, or a 1 and a GUID. Glue's SerializationDataEncoder: a 3, then a 0 or for zlib
// a 5, and the UUID of the schema's version.
constexpr std::string_view kBeforeNumber{"\0", 1};
constexpr std::string_view kBeforeGuid = "\1";
constexpr std::string_view kBeforeGlueVersion{"\3\0", 2};
constexpr std::string_view kBeforeCompressedGlueVersion = "\3\5";
constexpr std::size_t kUuidSize = 16;

}  // namespace

std::string SchemaId::name() const {
  return kind == Kind::number ? std::to_string(number) : format_uuid({uuid.data(), uuid.size()});
}

std::optional<SchemaId> take_schema_id(std::string_view& message, bool has_registry) {
  SchemaId id;
  const auto take = [&](std::string_view mark, char* into, std::size_t size) {
    if (message.size() < mark.size() + size || !message.starts_with(mark)) return false;
    message.copy(into, size, mark.size());
    message.remove_prefix(mark.size() + size);
    return true;
  };
  if (take(kBeforeNumber, reinterpret_cast<char*>(&id.number), sizeof id.number)) {
    id.number = std::byteswap(id.number);
    return id;
  }
  const bool is_glue = message.starts_with(kBeforeGlueVersion);
  if (!has_registry || !take(is_glue ? kBeforeGlueVersion : kBeforeGuid, id.uuid.data(), kUuidSize))
    return std::nullopt;
  id.kind = is_glue ? SchemaId::Kind::glue_version : SchemaId::Kind::guid;
  return id;
}

bool is_compressed_by_glue(std::string_view message) {
  return message.starts_with(kBeforeCompressedGlueVersion) &&
         message.size() > kBeforeCompressedGlueVersion.size() + kUuidSize;
}

Result<std::string> without_glue_compression(std::string_view message, Bytes limit) {
  message.remove_prefix(kBeforeCompressedGlueVersion.size());
  TRY_ASSIGN(
      const std::string body,
      decompress(Compression::gzip, stream_of(message.substr(kUuidSize)), limit + kLargestBlock)->read_text(limit));
  return std::string(kBeforeGlueVersion).append(message.substr(0, kUuidSize)).append(body);
}

// Confluent writes the number of indexes and then each index, as Avro integers. No indexes stand for the first type.
std::vector<int> take_message_type(std::string_view& message) {
  avro::Reader in(message);
  const std::int64_t count = in.integer();
  if (count < 0 || count > kMaxNesting) return {-1};
  std::vector<int> indexes(std::max<std::int64_t>(count, 1));
  for (std::int64_t level = 0; level < count; ++level) indexes[level] = static_cast<int>(in.integer());
  message = in.rest();
  return in.failed() ? std::vector{-1} : indexes;
}

// Glue's ProtobufWireFormatEncoder writes one unsigned varint.
std::vector<int> take_glue_message_type(std::string_view& message) {
  int index = 0;
  for (int shift = 0; shift < 28 && !message.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(message.front());
    message.remove_prefix(1);
    index |= (byte & 0x7f) << shift;
    if (byte < 0x80) return {index};
  }
  return {-1};
}

}  // namespace freshet::codec
