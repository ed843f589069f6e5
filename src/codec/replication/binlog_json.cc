// MySQL's binary JSON, as the very text that the server prints for it.
#include <arrow/util/base64.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/result.h"
#include "base/text.h"
#include "codec/replication/binlog_values.h"

namespace freshet::codec::binlog {
namespace {

enum class JsonType : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  real,
  string,
  opaque = 15,
};

// MySQL's own limit is 100.
constexpr int kDeepestJson = 150;

void append_quoted(std::string_view words, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  for (const char c : words) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const std::size_t place = kEscaped.find(c); place != std::string_view::npos) {
      out.append({'\\', kLetters[place]});
    } else {
      out += text("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

// The shortest digits. They have an exponent only if the number is very small, or is whole and has over 15 places.
void append_double(double number, std::string& out) {
  constexpr int kMostPlaces = 15;
  std::array<char, 64> buffer{};
  const auto spell = [&](std::chars_format format) {
    return std::string(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  };
  const std::string scientific = spell(std::chars_format::scientific);
  const std::string mantissa = scientific.substr(0, scientific.find('e'));
  const std::string_view power = std::string_view(scientific).substr(mantissa.size() + 1);
  const int exponent = parse_number<int>(power.substr(power.starts_with('+') ? 1 : 0)).value_or(0);
  if (exponent < -kMostPlaces || (exponent >= kMostPlaces && number == std::floor(number))) {
    out += text("{}e{}", mantissa, exponent);
    return;
  }
  const std::string fixed = spell(std::chars_format::fixed);
  out.append(fixed).append(fixed.contains('.') ? "" : ".0");
}

// Seven bits in each byte, the lowest first.
std::string_view read_counted(WireReader& in) {
  std::uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const unsigned byte = in.byte();
    size |= std::uint64_t{byte & 0x7f} << shift;
    if (byte < 0x80) break;
  }
  return in.bytes(size);
}

// The server breaks its lines after 76 characters.
std::string base64_lines(std::string_view bytes) {
  constexpr std::size_t kBytesInALine = 57;
  std::string lines;
  for (std::size_t at = 0; at < bytes.size(); at += kBytesInALine)
    lines.append(at > 0 ? "\n" : "").append(arrow::util::base64_encode(bytes.substr(at, kBytesInALine)));
  return lines;
}

// A value of one of SQL's types.
bool append_opaque(WireReader& outer, std::string& out) {
  constexpr unsigned kFractionDigits = 6;
  const auto type = static_cast<Type>(outer.byte());
  WireReader in(read_counted(outer));
  std::string words;
  if (type == Type::decimal) {
    const unsigned precision = in.byte();
    const unsigned scale = in.byte();
    append_decimal(precision, scale, in, out);
    return !in.failed();
  }
  if (type == Type::old_time) {
    append_packed_time(static_cast<std::int64_t>(in.little_endian(8)), kFractionDigits, words);
  } else if (type == Type::date || type == Type::old_datetime || type == Type::old_timestamp) {
    append_packed_datetime(static_cast<std::int64_t>(in.little_endian(8)), kFractionDigits, words);
    if (type == Type::date) words.resize(words.find(' '));
  } else {
    words = text("base64:type{}:{}", std::to_underlying(type), base64_lines(in.rest()));
  }
  append_quoted(words, out);
  return !in.failed();
}

class JsonPrinter {
 public:
  JsonPrinter(std::size_t size, std::string& out) : out_(out), longest_(out.size() + 1024 + (16 * size)) {}

  bool append(JsonType type, std::string_view bytes, int depth) {
    // Parts that point at each other could make a short value endless.
    if (depth > kDeepestJson || out_.size() > longest_) return false;
    WireReader in(bytes);
    switch (type) {
      case JsonType::small_object: return append_container(bytes, /*is_object=*/true, 2, depth);
      case JsonType::large_object: return append_container(bytes, /*is_object=*/true, 4, depth);
      case JsonType::small_array: return append_container(bytes, /*is_object=*/false, 2, depth);
      case JsonType::large_array: return append_container(bytes, /*is_object=*/false, 4, depth);
      case JsonType::literal: out_ += std::array{"null", "true", "false"}[in.byte() % 3]; return !in.failed();
      case JsonType::int16: return append_as({.type = Type::small}, in);
      case JsonType::uint16: return append_as({.type = Type::small, .is_unsigned = true}, in);
      case JsonType::int32: return append_as({.type = Type::integer}, in);
      case JsonType::uint32: return append_as({.type = Type::integer, .is_unsigned = true}, in);
      case JsonType::int64: return append_as({.type = Type::big}, in);
      case JsonType::uint64: return append_as({.type = Type::big, .is_unsigned = true}, in);
      case JsonType::real: {
        const auto number = std::bit_cast<double>(in.little_endian(8));
        if (std::isfinite(number)) append_double(number, out_);
        return std::isfinite(number) && !in.failed();
      }
      case JsonType::string: append_quoted(read_counted(in), out_); return !in.failed();
      case JsonType::opaque: return append_opaque(in, out_) && !in.failed();
    }
    return false;
  }

 private:
  bool append_as(const Column& column, WireReader& in) {
    append_value(column, in, out_);
    return !in.failed();
  }

  // A count and a size, an entry for each key, and one for each value. Offsets count from the front of `bytes`.
  bool append_container(std::string_view bytes, bool is_object, unsigned width, int depth) {
    WireReader entries(bytes);
    const std::uint64_t count = entries.little_endian(width);
    entries.bytes(width);
    WireReader keys(entries.bytes(is_object ? count * (width + 2) : 0));
    const auto from = [&](std::uint64_t offset) { return bytes.substr(std::min<std::size_t>(offset, bytes.size())); };
    out_ += is_object ? '{' : '[';
    for (std::uint64_t index = 0; index < count && !entries.failed(); ++index) {
      if (index > 0) out_ += ", ";
      if (is_object) {
        const std::string_view key = from(keys.little_endian(width));
        append_quoted(key.substr(0, keys.little_endian(2)), out_);
        out_ += ": ";
      }
      const auto type = static_cast<JsonType>(entries.byte());
      const std::string_view entry = entries.bytes(width);
      const bool is_in_entry = type >= JsonType::literal && type <= (width == 4 ? JsonType::uint32 : JsonType::uint16);
      if (!append(type, is_in_entry ? entry : from(WireReader(entry).little_endian(width)), depth + 1)) return false;
    }
    out_ += is_object ? '}' : ']';
    return !entries.failed();
  }

  std::string& out_;
  std::size_t longest_;
};

}  // namespace

// A NOT NULL column has an empty value in the rows from before it was added. The server prints that as null.
bool append_json(std::string_view binary, std::string& out) {
  if (binary.empty()) out += "null";
  return binary.empty() ||
         JsonPrinter(binary.size(), out).append(static_cast<JsonType>(binary.front()), binary.substr(1), 0);
}

}  // namespace freshet::codec::binlog
