#include "codec/arrow/runs.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>

#include "base/arrow_result.h"

namespace freshet::codec {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

std::int64_t length_of(const std::vector<Run>& runs) {
  std::int64_t length = 0;
  for (const auto [begin, end] : runs) length += end - begin;
  return length;
}

Result<BufferPtr> copy_bits(const arrow::Buffer& bits, const std::vector<Run>& runs) {
  TRY_ASSIGN(BufferPtr copy, checked(arrow::AllocateEmptyBitmap(length_of(runs))));
  std::int64_t at = 0;
  for (const auto [begin, end] : runs) {
    arrow::internal::CopyBitmap(bits.data(), begin, end - begin, copy->mutable_data(), at);
    at += end - begin;
  }
  return copy;
}

Result<BufferPtr> copy_values(const arrow::Buffer& values, std::int64_t width, const std::vector<Run>& runs) {
  TRY_ASSIGN(BufferPtr copy, checked(arrow::AllocateBuffer(length_of(runs) * width)));
  std::uint8_t* at = copy->mutable_data();
  for (const auto [begin, end] : runs)
    at = std::copy(values.data() + (begin * width), values.data() + (end * width), at);
  return copy;
}

// Also changes `runs` from rows to the bytes or list items that those rows' offsets point to.
Result<BufferPtr> copy_offsets(const arrow::Buffer& buffer, std::vector<Run>& runs) {
  TRY_ASSIGN(BufferPtr copy,
             checked(arrow::AllocateBuffer((length_of(runs) + 1) * std::int64_t{sizeof(std::int32_t)})));
  const auto* offsets = buffer.data_as<std::int32_t>();
  auto* at = copy->mutable_data_as<std::int32_t>();
  *at = 0;
  for (Run& run : runs) {
    const std::int32_t shift = *at - offsets[run.begin];
    for (std::int32_t row = run.begin; row < run.end; ++row) *++at = offsets[row + 1] + shift;
    run = {offsets[run.begin], offsets[run.end]};
  }
  return copy;
}

}  // namespace

Result<std::shared_ptr<arrow::ArrayData>> copy_runs(const arrow::ArrayData& column, const std::vector<Run>& runs) {
  if (runs.empty())
    return checked(arrow::MakeEmptyArray(column.type)).transform([](const auto& none) { return none->data(); });
  std::vector<Run> stored = runs;
  const auto offset = static_cast<std::int32_t>(column.offset);
  for (Run& run : stored) run = {run.begin + offset, run.end + offset};
  auto copy = arrow::ArrayData::Make(column.type, length_of(runs), {nullptr});
  if (column.MayHaveNulls()) {
    TRY_ASSIGN(copy->buffers[0], copy_bits(*column.buffers[0], stored));
    copy->null_count = arrow::kUnknownNullCount;
  }

  const arrow::Type::type type = column.type->id();
  const int width = column.type->byte_width();
  if (type != arrow::Type::STRUCT) {
    TRY_ASSIGN(copy->buffers.emplace_back(), type == arrow::Type::BOOL ? copy_bits(*column.buffers[1], stored)
                                             : width > 0               ? copy_values(*column.buffers[1], width, stored)
                                                                       : copy_offsets(*column.buffers[1], stored));
  }
  if (arrow::is_binary_like(type)) {
    TRY_ASSIGN(copy->buffers.emplace_back(), copy_values(*column.buffers[2], 1, stored));
  }
  for (const auto& child : column.child_data) {
    TRY_ASSIGN(copy->child_data.emplace_back(), copy_runs(*child, stored));
  }
  return copy;
}

}  // namespace freshet::codec
