#pragma once

#include <arrow/buffer_builder.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/schema/schema.h"

namespace freshet::codec {

// Collects one field's values in Arrow's layout. Unlike Arrow's own builders it can take rows back, and it pays
// nothing for a row that lacks the field until a later row has it.
class ColumnBuilder {
 public:
  static constexpr std::int64_t kShortText = 48;

  // `field` must outlive the builder.
  ColumnBuilder(const Field& field, std::string path);

  [[nodiscard]] const Field& field() const { return *field_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::int64_t length() const { return length_; }
  std::vector<ColumnBuilder>& children() { return children_; }

  // Adds nulls until the column has `length` values.
  void pad(std::int64_t length) {
    if (length > length_) add_nulls(length - length_);
  }

  // T is the field's fixed-width form; a boolean is one byte.
  template <class T>
  void add(T value) {
    append(values_, &value, sizeof value);
    ++length_;
  }

  void add_bytes(std::string_view bytes) {
    append(values_, bytes.data(), std::ssize(bytes));
    add_offset(values_.length());
  }

  // Like add_bytes(), for a caller that guarantees `kShortText` readable bytes from the start of `bytes`. A copy of
  // that fixed size compiles to a few instructions, with no call to memcpy.
  [[gnu::always_inline]] void add_padded_bytes(std::string_view bytes) {
    if (std::ssize(bytes) > kShortText || values_.length() + kShortText > values_.capacity()) return add_bytes(bytes);
    std::memcpy(values_.mutable_data() + values_.length(), bytes.begin(), kShortText);
    values_.UnsafeAdvance(std::ssize(bytes));
    add_offset(values_.length());
  }

  template <class T>
  void add_optional(const std::optional<T>& value) {
    if (!value) {
      add_nulls(1);
    } else if constexpr (std::is_arithmetic_v<T>) {
      add(*value);
    } else {
      add_bytes(*value);
    }
  }

  // Ends a struct, list or map whose children were just filled.
  void end_struct() { ++length_; }
  void end_list() { add_offset(children_.front().length()); }

  // Adds a scalar from its usual text, which for bytes is Base64. False, with nothing added, if that would not be
  // exact.
  bool add_parsed(std::string_view written);

  // Takes back all but the first `length` values, and whatever an unfinished value left in the children.
  void truncate(std::int64_t length);

  // Hands over `length` values, and starts again.
  std::shared_ptr<arrow::ArrayData> finish(std::int64_t length, const std::shared_ptr<arrow::DataType>& type);
  // The same for a struct: hands over all its values as rows, with a column for each child.
  std::shared_ptr<arrow::RecordBatch> finish_rows();

 private:
  struct NullRun {
    std::int64_t begin;
    std::int64_t end;
  };

  [[gnu::always_inline]] static void append(arrow::BufferBuilder& buffer, const void* bytes, std::int64_t size) {
    if (buffer.length() + size >= buffer.capacity()) [[unlikely]]
      reserve(buffer, size + 1);
    buffer.UnsafeAppend(bytes, size);
  }
  static void reserve(arrow::BufferBuilder& buffer, std::int64_t size);
  static std::shared_ptr<arrow::Buffer> take(arrow::BufferBuilder& buffer);

  [[gnu::always_inline]] void add_offset(std::int64_t end) {
    const auto offset = static_cast<std::int32_t>(end);
    append(offsets_, &offset, sizeof offset);
    ++length_;
  }
  void add_nulls(std::int64_t count);
  void start_offsets();
  [[nodiscard]] bool has_offsets() const { return width_ == 0 && field_->kind != Kind::structure; }
  [[nodiscard]] std::int32_t last_offset() const { return offsets_.data_as<std::int32_t>()[length_]; }

  const Field* field_;
  std::shared_ptr<arrow::DataType> row_type_;  // Made by the first `finish_rows`.
  std::string path_;
  int width_;  // Of a fixed-width value; otherwise 0.
  std::int64_t length_ = 0;
  arrow::BufferBuilder values_;
  arrow::BufferBuilder offsets_;
  std::vector<NullRun> nulls_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace freshet::codec
