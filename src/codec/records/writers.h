#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "base/result.h"
#include "codec/records/registry_header.h"
#include "model/definition/decoding.h"
#include "model/definition/format.h"
#include "model/schema/schema.h"

namespace freshet::codec {

class RowParser;
namespace protobuf {
class Types;
}

struct RegisteredSchema {
  enum class Type : std::uint8_t { avro, protobuf, json };
  Type type = Type::avro;
  std::string text;
  // The name and text of every schema that this one refers to, at any depth. Each comes before the schemas that use it.
  std::vector<std::pair<std::string, std::string>> references;

  [[nodiscard]] std::vector<std::string> referenced_texts() const {
    return references | std::views::values | std::ranges::to<std::vector>();
  }
};

// Nothing if the registry has no such id.
using FindSchema = std::function<Result<std::optional<RegisteredSchema>>(const SchemaId& id)>;

// One way in which messages are written: a format and its schema, which Avro calls the writer's schema.
struct Writer {
  std::shared_ptr<protobuf::Types> types;  // Keeps the descriptors of a Protobuf parser alive.
  std::shared_ptr<RowParser> parser;       // None for JSON.
  Schema columns;                          // The columns that the schema states.
  std::string problem;                     // Why its messages cannot be read, if so.
};

// Finds each message's Writer from the flow's format and from a registry's header, which has the schema's id, and for
// Protobuf the message type.
class Writers {
 public:
  // The arguments must outlive it.
  Writers(const Format& format, const Decoding& decoding, FindSchema find_schema)
      : format_(format), decoding_(decoding), find_schema_(std::move(find_schema)) {}

  // Takes the header off `message`. Fails only if the registry does.
  Result<const Writer*> of(std::string_view& message);

 private:
  struct Registered {
    std::optional<RegisteredSchema> schema;
    std::map<std::vector<int>, Writer> by_message_type;
  };

  const Writer& without_header();
  // Fills in the writer's columns. A failure, or columns that no table can take, become its `problem`.
  [[nodiscard]] Writer checked_writer(Result<Writer> writer) const;

  const Format& format_;
  const Decoding& decoding_;
  FindSchema find_schema_;
  std::optional<Writer> headerless_writer_;
  std::map<SchemaId, Registered> registered_;
};

}  // namespace freshet::codec
