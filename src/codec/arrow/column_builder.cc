#include "codec/arrow/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/bitmap_builders.h>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"

namespace freshet::codec {
namespace {

int width_of(Kind kind) {
  switch (kind) {
    case Kind::boolean: return 1;
    case Kind::int32:
    case Kind::float32:
    case Kind::date: return 4;
    case Kind::int64:
    case Kind::float64:
    case Kind::timestamp:
    case Kind::timestamptz: return 8;
    case Kind::decimal: return 16;
    case Kind::string:
    case Kind::json:
    case Kind::binary:
    case Kind::structure:
    case Kind::list:
    case Kind::map: return 0;
  }
  std::unreachable();
}

// A wide table has many columns that a batch never fills. They all share these bytes, as their bitmaps, offsets and
// values.
constexpr std::int64_t kMostSharedNulls = 8192;
const std::shared_ptr<arrow::Buffer>& zeros() {
  static const auto kZeros = arrow::Buffer::FromVector(std::vector<Int128>(kMostSharedNulls));
  return kZeros;
}

template <class T>
std::optional<T> parse_integer(std::string_view written) {
  if (const auto plain = parse_number<T>(written)) return plain;
  const auto wide = parse_decimal(written, kMaxDecimalDigits, 0);
  if (!wide || *wide < std::numeric_limits<T>::min() || *wide > std::numeric_limits<T>::max()) return std::nullopt;
  return static_cast<T>(*wide);
}

std::optional<bool> parse_boolean(std::string_view written) {
  if (same_name(written, "true")) return true;
  if (same_name(written, "false")) return false;
  return std::nullopt;
}

// Digits below a microsecond are cut only where the user chose the type.
std::optional<std::int64_t> parse_micros(std::string_view written, Typing typing) {
  if (const auto timestamp = parse_timestamp(written)) {
    if (timestamp->has_finer_digits && typing == Typing::inferred) return std::nullopt;
    return timestamp->micros;
  }
  return parse_date(written).transform([](std::int32_t days) { return days * kMicrosPerDay; });
}

}  // namespace

ColumnBuilder::ColumnBuilder(const Field& field, std::string path)
    : field_(&field), path_(std::move(path)), width_(width_of(field.kind)) {
  children_.reserve(field.children.size());
  for (const Field& child : field.children) {
    children_.emplace_back(child, field.kind == Kind::structure ? child_path(path_, child.name) : path_);
  }
  start_offsets();
}

bool ColumnBuilder::add_parsed(std::string_view written) {
  const auto add_if = [this](const auto& value) {
    if (value) add(*value);
    return value.has_value();
  };
  switch (field_->kind) {
    case Kind::boolean: return add_if(parse_boolean(written));
    case Kind::int32: return add_if(parse_integer<std::int32_t>(written));
    case Kind::int64: return add_if(parse_integer<std::int64_t>(written));
    case Kind::float32: return add_if(parse_number<float>(written));
    case Kind::float64: return add_if(parse_number<double>(written));
    case Kind::decimal: return add_if(parse_decimal(written, field_->precision, field_->scale));
    case Kind::date: return add_if(parse_date(written));
    case Kind::timestamp:
    case Kind::timestamptz: return add_if(parse_micros(written, field_->typing));
    case Kind::string:
    case Kind::json: add_bytes(written); return true;
    case Kind::binary: {
      const auto bytes = arrow::util::base64_decode(written);
      if (bytes.ok()) add_bytes(*bytes);
      return bytes.ok();
    }
    case Kind::structure:
    case Kind::list:
    case Kind::map: return false;
  }
  std::unreachable();
}

// A worker that runs out of memory ends, and its task is reported as crashed.
void ColumnBuilder::reserve(arrow::BufferBuilder& buffer, std::int64_t size) {
  if (const arrow::Status status = buffer.Reserve(size); !status.ok()) status.Abort();
}

std::shared_ptr<arrow::Buffer> ColumnBuilder::take(arrow::BufferBuilder& buffer) {
  const std::int64_t size = buffer.length();
  auto taken = buffer.Finish(/*shrink_to_fit=*/false).ValueOrDie();
  reserve(buffer, size + (size / 8));  // The next batch is likely to be much like this one.
  return taken;
}

void ColumnBuilder::start_offsets() {
  constexpr std::int32_t kFirst = 0;
  if (has_offsets()) append(offsets_, &kFirst, sizeof kFirst);
}

void ColumnBuilder::add_nulls(std::int64_t count) {
  if (!nulls_.empty() && nulls_.back().end == length_) {
    nulls_.back().end += count;
  } else {
    nulls_.push_back({length_, length_ + count});
  }
  if (has_offsets()) {
    for (const std::int32_t offset = last_offset(); count > 0; --count) add_offset(offset);
    return;
  }
  if (width_ > 0) {
    reserve(values_, count * width_);
    values_.UnsafeAppend(count * width_, 0);
  }
  length_ += count;
}

void ColumnBuilder::truncate(std::int64_t length) {
  length_ = std::min(length_, length);
  while (!nulls_.empty() && nulls_.back().begin >= length_) nulls_.pop_back();
  if (!nulls_.empty()) nulls_.back().end = std::min(nulls_.back().end, length_);
  if (has_offsets()) offsets_.Rewind((length_ + 1) * std::int64_t{sizeof(std::int32_t)});
  if (!is_nested(field_->kind)) values_.Rewind(has_offsets() ? last_offset() : length_ * width_);
  for (ColumnBuilder& child : children_) child.truncate(has_offsets() ? last_offset() : length_);
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::finish(std::int64_t length,
                                                        const std::shared_ptr<arrow::DataType>& type) {
  if (length_ == 0 && length > 0 && length <= kMostSharedNulls && !is_nested(field_->kind))
    return arrow::ArrayData::Make(type, length, arrow::BufferVector(has_offsets() ? 3 : 2, zeros()), length);
  pad(length);
  auto data = arrow::ArrayData::Make(type, length, {nullptr}, 0);
  if (!nulls_.empty()) {
    data->buffers[0] = arrow::AllocateEmptyBitmap(length).ValueOrDie();
    std::uint8_t* valid = data->buffers[0]->mutable_data();
    arrow::bit_util::SetBitsTo(valid, 0, length, true);
    std::int64_t null_count = 0;
    for (const NullRun& run : nulls_) {
      arrow::bit_util::SetBitsTo(valid, run.begin, run.end - run.begin, false);
      null_count += run.end - run.begin;
    }
    data->null_count = null_count;
  }

  const std::int64_t child_length = has_offsets() ? last_offset() : length;
  const arrow::DataType& holder = field_->kind == Kind::map ? *type->field(0)->type() : *type;
  for (int index = 0; index < std::ssize(children_); ++index) {
    data->child_data.push_back(children_[index].finish(child_length, holder.field(index)->type()));
  }
  if (field_->kind == Kind::map) {
    data->child_data = {arrow::ArrayData::Make(type->field(0)->type(), child_length, {nullptr}, data->child_data, 0)};
  }

  if (has_offsets()) data->buffers.push_back(take(offsets_));
  if (field_->kind == Kind::boolean) {
    data->buffers.push_back(arrow::internal::BytesToBits(std::span(take(values_)->data(), length)).ValueOrDie());
  } else if (!is_nested(field_->kind)) {
    data->buffers.push_back(take(values_));
  }
  length_ = 0;
  nulls_.clear();
  start_offsets();
  return data;
}

std::shared_ptr<arrow::RecordBatch> ColumnBuilder::finish_rows() {
  if (!row_type_) row_type_ = to_arrow(*field_)->type();
  const auto rows = finish(length_, row_type_);
  return arrow::RecordBatch::Make(arrow::schema(row_type_->fields()), rows->length, rows->child_data);
}

}  // namespace freshet::codec
