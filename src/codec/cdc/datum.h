// A Kafka Connect message as a tree, the same whether it came as JSON or as Avro.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "codec/avro/value.h"

namespace freshet::codec::cdc {

struct Datum {
  enum class Type : std::uint8_t { null, literal, text, bytes, list, object };

  Type type = Type::null;
  std::string name;   // In an object.
  std::string value;  // A number or a boolean is a literal, as JSON writes it.
  std::vector<Datum> items;

  [[nodiscard]] bool is_null() const { return type == Type::null; }
  // Null if there is no such member.
  const Datum& operator[](std::string_view member) const;
};

// With `schema`, an object under that key at the top is left out, and its text given there instead.
Result<Datum> from_json(std::string_view json, std::string* schema = nullptr);
Datum from_avro(const avro::Value& value);

// Only for a datum that from_json() made.
std::string to_json(const Datum& datum);

}  // namespace freshet::codec::cdc
