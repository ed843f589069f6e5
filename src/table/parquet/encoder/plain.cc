#include "table/parquet/encoder/plain.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "codec/bytes/block.h"

namespace freshet::table::encoder {
namespace {

using Physical = parquet::Type;

// Makes room for `size` more bytes, which `fill` writes.
void extend(std::string& plain, std::size_t size, const auto& fill) {
  const std::size_t start = plain.size();
  plain.resize_and_overwrite(start + size, [&](char* bytes, std::size_t) {
    fill(bytes + start);
    return start + size;
  });
}

// The first bytes of each value: all of a number, and as many of a decimal as its precision needs.
template <std::size_t Width>
void append_numbers(std::string& plain, const arrow::Array& values, std::span<const std::int32_t> rows) {
  const std::size_t stride = values.type()->byte_width();
  const char* const first = values.data()->GetValues<char>(1, 0) + (values.offset() * stride);
  if (stride == Width && std::ssize(rows) == values.length()) {
    plain.append(first, rows.size() * Width);
    return;
  }
  extend(plain, rows.size() * Width, [&](char* out) {
    for (const std::int32_t row : rows) out = std::copy_n(first + (row * stride), Width, out);
  });
}

// A short text is copied with what follows it, as a fixed number of bytes, which needs no call.
void append_texts(std::string& plain, const arrow::BinaryArray& texts, std::span<const std::int32_t> rows) {
  constexpr std::int32_t kShortText = 48;
  const std::int32_t* const offsets = texts.raw_value_offsets();
  const char* const bytes = reinterpret_cast<const char*>(texts.raw_data());
  const std::int32_t end = offsets[rows.back() + 1];
  const std::size_t start = plain.size();
  const std::size_t most = (rows.size() * kLengthSize) + (end - offsets[rows.front()]) + kShortText;
  plain.resize_and_overwrite(start + most, [&](char* first, std::size_t) {
    char* out = first + start;
    for (const std::int32_t row : rows) {
      const std::int32_t begin = offsets[row];
      const std::int32_t length = offsets[row + 1] - begin;
      std::memcpy(out, &length, kLengthSize);
      if (length <= kShortText && end - begin >= kShortText) {
        std::memcpy(out + kLengthSize, bytes + begin, kShortText);
      } else {
        std::copy_n(bytes + begin, length, out + kLengthSize);
      }
      out += kLengthSize + length;
    }
    return out - first;
  });
}

void append_big_endian(std::string& plain, const arrow::FixedSizeBinaryArray& decimals,
                       std::span<const std::int32_t> rows, std::size_t width) {
  extend(plain, rows.size() * width, [&](char* out) {
    for (const std::int32_t row : rows)
      out = std::ranges::reverse_copy(decimals.GetView(row).substr(0, width), out).out;
  });
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
void widen_numbers(parquet::EncodedStatistics& bounds, std::string_view plain) {
  using Limits = std::numeric_limits<T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  T least = bounds.has_min ? load<T>(bounds.min().data()) : highest;
  T greatest = bounds.has_max ? load<T>(bounds.max().data()) : lowest;
  for (std::size_t at = 0; at < plain.size(); at += sizeof(T)) {
    const T value = load<T>(&plain[at]);
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  if (least > greatest) return;
  // The specification asks for bounds that take in both zeros.
  bounds.set_min(bytes_of<T>(least == 0 ? -T{} : least)).set_max(bytes_of<T>(greatest == 0 ? T{} : greatest));
}

// A least or greatest text, with its start at hand as a block. Most texts differ from it there.
class TextBound {
 public:
  explicit TextBound(std::string_view text) : text_(text) { text.copy(head_.data(), head_.size()); }

  [[nodiscard]] std::string_view text() const { return text_; }

  // Negative if `value` is less. `is_padded` says that a block may be read at its start.
  [[nodiscard]] int order_of(std::string_view value, bool is_padded) const {
    using codec::Block;
    const std::size_t same =
        is_padded ? std::countr_one(Block(value.begin()).where_equal(Block(head_.data()))) : Block::kSize;
    if (same >= std::min({value.size(), text_.size(), Block::kSize})) return value.compare(text_);
    return static_cast<unsigned char>(value[same]) - static_cast<unsigned char>(text_[same]);
  }

 private:
  std::string_view text_;
  std::array<char, codec::Block::kSize> head_{};
};

void widen_texts(parquet::EncodedStatistics& bounds, std::string_view plain) {
  const auto text_at = [&](std::size_t at) {
    return std::string_view(plain.data() + at + kLengthSize, load<std::uint32_t>(&plain[at]));
  };
  TextBound least(bounds.has_min ? bounds.min() : text_at(0));
  TextBound greatest(bounds.has_max ? bounds.max() : least.text());
  for (std::size_t at = 0; at < plain.size();) {
    const std::string_view value = text_at(at);
    const bool is_padded = at + kLengthSize + codec::Block::kSize <= plain.size();
    at += kLengthSize + value.size();
    if (least.order_of(value, is_padded) < 0) {
      least = TextBound(value);
    } else if (greatest.order_of(value, is_padded) > 0) {
      greatest = TextBound(value);
    }
  }
  bounds.set_min(std::string(least.text()));
  bounds.set_max(std::string(greatest.text()));
}

void widen_decimals(parquet::EncodedStatistics& bounds, std::string_view plain, std::size_t width) {
  const auto order = [](std::string_view value) { return std::pair(static_cast<signed char>(value[0]), value); };
  for (std::size_t at = 0; at < plain.size(); at += width) {
    const std::string_view value = plain.substr(at, width);
    if (!bounds.has_min || order(value) < order(bounds.min())) bounds.set_min(std::string(value));
    if (!bounds.has_max || order(value) > order(bounds.max())) bounds.set_max(std::string(value));
  }
}

}  // namespace

std::size_t plain_width(const parquet::ColumnDescriptor& column) {
  switch (column.physical_type()) {
    case Physical::BOOLEAN: return 1;
    case Physical::INT32:
    case Physical::FLOAT: return 4;
    case Physical::INT64:
    case Physical::DOUBLE: return 8;
    case Physical::FIXED_LEN_BYTE_ARRAY: return column.type_length();
    default: return 0;
  }
}

void append_plain(std::string& plain, const parquet::ColumnDescriptor& column, const arrow::Array& values,
                  std::span<const std::int32_t> rows) {
  if (rows.empty()) return;
  const std::size_t width = plain_width(column);
  if (column.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY) {
    append_big_endian(plain, static_cast<const arrow::FixedSizeBinaryArray&>(values), rows, width);
  } else if (width == 0) {
    append_texts(plain, static_cast<const arrow::BinaryArray&>(values), rows);
  } else if (width == 1) {
    const auto& truths = static_cast<const arrow::BooleanArray&>(values);
    extend(plain, rows.size(), [&](char* out) {
      for (const std::int32_t row : rows) *out++ = static_cast<char>(truths.Value(row));
    });
  } else if (width == 4) {
    append_numbers<4>(plain, values, rows);
  } else {
    append_numbers<8>(plain, values, rows);
  }
}

void widen_bounds(parquet::EncodedStatistics& bounds, const parquet::ColumnDescriptor& column, std::string_view plain) {
  if (plain.empty()) return;
  switch (column.physical_type()) {
    case Physical::BOOLEAN: return widen_numbers<std::uint8_t>(bounds, plain);
    case Physical::INT32: return widen_numbers<std::int32_t>(bounds, plain);
    case Physical::INT64: return widen_numbers<std::int64_t>(bounds, plain);
    case Physical::FLOAT: return widen_numbers<float>(bounds, plain);
    case Physical::DOUBLE: return widen_numbers<double>(bounds, plain);
    case Physical::FIXED_LEN_BYTE_ARRAY: return widen_decimals(bounds, plain, plain_width(column));
    default: return widen_texts(bounds, plain);
  }
}

}  // namespace freshet::table::encoder
