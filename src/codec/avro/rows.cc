#include "codec/avro/rows.h"

#include <arrow/util/base64.h>

#include <bit>
#include <cmath>
#include <limits>

#include "base/decimal.h"
#include "base/text.h"
#include "codec/avro/logical_types.h"
#include "codec/json/text.h"
#include "model/schema/schema_growth.h"

namespace freshet::codec::avro {
namespace {

// Reads one datum. Anything amiss fails the reader, after which all reads are empty and all loops end.
class DatumReader {
 public:
  explicit DatumReader(std::string_view bytes) : in_(bytes) {}

  [[nodiscard]] const Reader& reader() const { return in_; }
  [[nodiscard]] bool has_cut_nanoseconds() const { return has_cut_nanoseconds_; }

  void read(const Node& written, ColumnBuilder& column) {
    const Node& node = branch_of(written);
    if (node.type == Type::null) return column.pad(column.length() + 1);
    switch (column.field().kind) {
      case Kind::boolean: return column.add(boolean());
      case Kind::int32:
      case Kind::date: return column.add(integer<std::int32_t>());
      case Kind::int64: return column.add(in_.integer());
      case Kind::float32: return column.add(real<float>());
      case Kind::float64: return column.add(real<double>());
      case Kind::decimal: return column.add(unscaled(bytes(node)));
      case Kind::timestamp:
      case Kind::timestamptz: return column.add(micros(column.field().tick_micros));
      case Kind::string:
        return node.type == Type::string ? column.add_bytes(in_.bytes()) : column.add_bytes(words(node));
      case Kind::binary: return column.add_bytes(bytes(node));
      case Kind::json: return column.add_bytes(json(node));
      case Kind::structure: return read_record(node, column);
      case Kind::list:
      case Kind::map: return read_items(node, column);
    }
  }

 private:
  void require(bool holds) {
    if (!holds) in_.set_failed();
  }

  const Node& branch_of(const Node& node) {
    static const Node kNull;
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes belong to the schema.
    if (node.type != Type::choice) return node;
    const std::int64_t branch = in_.integer();
    require(branch >= 0 && branch < std::ssize(node.children));
    return in_.failed() ? kNull : branch_of(node.children[branch]);
  }

  void read_record(const Node& node, ColumnBuilder& column) {
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      ColumnBuilder& child = column.children()[index];
      child.pad(column.length());
      read(node.children[index], child);
    }
    column.end_struct();
  }

  void each_item(const auto& take) {
    while (std::int64_t count = in_.block_count()) {
      for (; count > 0 && !in_.failed(); --count) take();
    }
  }

  void read_items(const Node& node, ColumnBuilder& column) {
    each_item([&] {
      if (node.type == Type::map) column.children().front().add_bytes(in_.bytes());
      read(node.children[0], column.children().back());
    });
    column.end_list();
  }

  bool boolean() {
    const std::string_view byte = in_.raw(1);
    require(!byte.empty() && static_cast<unsigned char>(byte[0]) <= 1);
    return byte == "\1";
  }

  template <class T>
  T integer() {
    const std::int64_t number = in_.integer();
    require(std::in_range<T>(number));
    return static_cast<T>(number);
  }

  template <class T>
  T real() {
    T number = 0;
    in_.raw(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  }

  // Without `per_tick`, the ticks are nanoseconds.
  std::int64_t micros(std::int64_t per_tick) {
    if (per_tick == 0) {
      const std::int64_t nanos = in_.integer();
      has_cut_nanoseconds_ |= nanos % 1000 != 0;
      return (nanos / 1000) - (nanos % 1000 < 0 ? 1 : 0);
    }
    std::int64_t product = 0;
    require(!__builtin_mul_overflow(in_.integer(), per_tick, &product));
    return product;
  }

  std::string_view bytes(const Node& node) { return node.type == Type::fixed ? in_.raw(node.size) : in_.bytes(); }

  // Two's complement, the high byte first.
  Int128 unscaled(std::string_view digits) {
    Int128 number = !digits.empty() && (digits[0] & 0x80) != 0 ? -1 : 0;
    for (const char digit : digits) {
      require(!__builtin_mul_overflow(number, 256, &number));
      number |= static_cast<unsigned char>(digit);
    }
    return number;
  }

  // An enum's symbol, or the text of a logical type.
  std::string words(const Node& node) {
    std::optional<std::string> spelled;
    if (node.type == Type::enumeration) {
      const std::int64_t number = in_.integer();
      if (number >= 0 && number < std::ssize(node.symbols)) spelled = node.symbols[number];
    } else if (node.type == Type::int32 || node.type == Type::int64) {
      spelled = spell_ticks(node, in_.integer());
    } else {
      spelled = spell_bytes(node, bytes(node));
    }
    require(spelled.has_value());
    return spelled.value_or("");
  }

  static std::string json_number(auto number) {
    if (std::isfinite(number)) return text("{}", number);
    return std::isnan(number) ? R"("NaN")" : number < 0 ? R"("-Infinity")" : R"("Infinity")";
  }

  // For a union of several types, which no column can hold.
  std::string json(const Node& written) {
    const Node& node = branch_of(written);
    std::vector<std::string> parts;
    switch (node.type) {
      case Type::boolean: return boolean() ? "true" : "false";
      case Type::int32:
      case Type::int64: {
        const std::int64_t number = in_.integer();
        return spell_ticks(node, number).transform(json_string).value_or(std::to_string(number));
      }
      case Type::float32: return json_number(real<float>());
      case Type::float64: return json_number(real<double>());
      case Type::string: return json_string(in_.bytes());
      case Type::enumeration: return json_string(words(node));
      case Type::bytes:
      case Type::fixed: {
        const std::string_view stored = bytes(node);
        return json_string(spell_bytes(node, stored).value_or(arrow::util::base64_encode(stored)));
      }
      case Type::record:
        for (const Node& child : node.children) parts.push_back(json_string(child.name) + ":" + json(child));
        return "{" + join(parts, ",") + "}";
      case Type::array:
      case Type::map:
        each_item([&] {
          const std::string key = node.type == Type::map ? json_string(in_.bytes()) + ":" : "";
          parts.push_back(key + json(node.children[0]));
        });
        return node.type == Type::map ? "{" + join(parts, ",") + "}" : "[" + join(parts, ",") + "]";
      case Type::null:
      case Type::choice: return "null";
    }
    std::unreachable();
  }

  Reader in_;
  bool has_cut_nanoseconds_ = false;
};

}  // namespace

Result<std::unique_ptr<DatumParser>> DatumParser::make(Node schema, const Decoding& decoding) {
  if (schema.type != Type::record) {
    schema.name = "value";
    schema = Node{.type = Type::record, .children = {schema}};
  }
  TRY_ASSIGN(DeclaredSchema declared, declare(schema));
  Schema known = starting_schema(decoding, decoding.committed);
  add_unseen_hints(known, decoding.hints);
  std::vector<std::string> warnings = apply_logical_types(schema, known, declared.columns);
  return std::unique_ptr<DatumParser>(
      new DatumParser(std::move(schema), std::move(declared.columns), std::move(warnings)));
}

std::string DatumParser::warning() const {
  std::vector<std::string> all = warnings_;
  if (has_cut_nanoseconds_) all.emplace_back(kNanosecondsWarning);
  return join(all, "; ");
}

Result<void> DatumParser::append_first(std::string_view& data) {
  rest_ = &data;
  auto appended = append(data);
  rest_ = nullptr;
  return appended;
}

Result<void> DatumParser::parse(std::string_view record, ColumnBuilder& row) {
  DatumReader datum(record);
  datum.read(schema_, row);
  const Reader& in = datum.reader();
  if (in.failed() || (rest_ == nullptr && !in.rest().empty()))
    return invalid("the bytes are not Avro of their writer's schema");
  if (rest_ != nullptr) *rest_ = in.rest();
  has_cut_nanoseconds_ |= datum.has_cut_nanoseconds();
  return {};
}

}  // namespace freshet::codec::avro
