#include "table/rows/spill.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"

namespace freshet::table {
namespace {

// Sorting the held rows by group takes twice this much memory.
constexpr Bytes kMostHeld = 40 * kMiB;

}  // namespace

Result<void> Spill::add(codec::BatchPtr rows, const std::vector<std::int32_t>& groups) {
  schema_ = rows->schema();
  held_size_ += arrow::util::TotalBufferSize(*rows);
  held_.push_back(std::move(rows));
  held_groups_.append_range(groups);
  return held_size_ >= kMostHeld ? flush() : Result<void>();
}

Result<void> Spill::flush() {
  if (held_.empty()) return {};
  const std::vector<std::int32_t> groups = std::exchange(held_groups_, {});
  std::vector<std::int32_t> order(groups.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return groups[row]; });
  TRY_ASSIGN(codec::BatchPtr rows, checked(arrow::ConcatenateRecordBatches(std::exchange(held_, {}))));
  TRY_ASSIGN(rows, codec::take_rows(rows, order));
  held_size_ = 0;

  for (std::int64_t begin = 0, end = 0; begin < std::ssize(order); begin = end) {
    while (end < std::ssize(order) && groups[order[end]] == groups[order[begin]]) ++end;
    TRY(write_piece(groups[order[begin]], *rows->Slice(begin, end - begin)));
  }
  return {};
}

Result<void> Spill::write_piece(std::int32_t group, const arrow::RecordBatch& rows) {
  TRY_ASSIGN(const auto bytes,
             checked(arrow::ipc::SerializeRecordBatch(rows, arrow::ipc::IpcWriteOptions::Defaults())));
  TRY_ASSIGN(pieces_[group].emplace_back(), file_.append(std::string_view(*bytes)));
  return {};
}

Result<void> Spill::drain(const std::function<Result<void>(std::int32_t, const codec::BatchPtr&)>& consume) {
  TRY(flush());
  const arrow::ipc::DictionaryMemo no_dictionaries;
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  for (const auto& [group, pieces] : pieces_) {
    for (const SpillFile::Piece& piece : pieces) {
      TRY_ASSIGN(const std::shared_ptr bytes, checked(arrow::AllocateBuffer(piece.size)));
      TRY(file_.read(piece, bytes->mutable_data()));
      arrow::io::BufferReader reader(bytes);
      TRY_ASSIGN(const codec::BatchPtr rows,
                 checked(arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, options, &reader)));
      TRY(consume(group, rows));
    }
  }
  return {};
}

}  // namespace freshet::table
