// The header that a schema registry's serializer puts before each message, in Confluent's form and in AWS Glue's.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/units.h"

namespace freshet::codec {

// What a message names its schema by.
struct SchemaId {
  enum class Kind : std::uint8_t { number, guid, glue_version };
  Kind kind = Kind::number;
  std::uint32_t number = 0;
  std::array<char, 16> uuid{};

  [[nodiscard]] std::string name() const;
  auto operator<=>(const SchemaId&) const = default;
};

// Takes the header off a message, if it has one. Without a registry, only a header with a numeric id is recognized.
std::optional<SchemaId> take_schema_id(std::string_view& message, bool has_registry);

// Glue's serializer may compress what follows its header.
bool is_compressed_by_glue(std::string_view message);
// The same message uncompressed, with a header that says so. Its body is cut off after `limit` bytes.
Result<std::string> without_glue_compression(std::string_view message, Bytes limit);

// In a Protobuf message, the id is followed by indexes that say which of the schema's message types it has. These take
// the indexes off `message`. If they are malformed, the result is {-1}, which names no type.
std::vector<int> take_message_type(std::string_view& message);
std::vector<int> take_glue_message_type(std::string_view& message);

}  // namespace freshet::codec
