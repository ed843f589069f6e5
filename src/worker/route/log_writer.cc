#include "worker/route/log_writer.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <utility>

#include "codec/arrow/arrow_schema.h"
#include "connectors/stored_origins.h"
#include "model/schema/family_log.h"
#include "worker/steps/edit.h"

namespace freshet::worker {
namespace {

// A member's shard takes whole files, so they are small enough to be shared out.
constexpr Bytes kLogFileSize = 32 * kMiB;
constexpr Bytes kChunkSize = 256 * kKiB;
constexpr Bytes kMostHeldInChunks = 32 * kMiB;
constexpr Bytes kOriginSize = 64;
// The log's last columns have one value in a whole chunk.
constexpr int kColumnsOfChunk = 4;

TableLayout short_lived(TableLayout layout) {
  layout.is_short_lived = true;
  return layout;
}

}  // namespace

LogWriter::LogWriter(storage::Store& store, const IngestRequest& request)
    : request_(request),
      row_type_{.kind = Kind::structure, .children = {log_columns().begin(), log_columns().end() - kColumnsOfChunk}},
      files_(store, short_lived(request.table), kLogFileSize) {}

void LogWriter::set_form(std::string form) {
  if (form != form_) ++form_number_;
  form_ = std::move(form);
}

Result<void> LogWriter::add(int route, std::optional<std::string_view> payload, const Origin& origin) {
  Chunk& chunk = chunks_.try_emplace(route, row_type_).first->second;
  const std::span columns(chunk.rows.children());
  columns[0].add_optional(payload);
  Bytes size = kOriginSize + std::ssize(payload.value_or("")) + std::ssize(origin.key.value_or(""));
  for (const Header& header : origin.headers) size += std::ssize(header.name) + std::ssize(header.value.value_or(""));
  if (std::exchange(chunk.form, form_number_) != form_number_) {
    columns[1].pad(chunk.rows.length());
    columns[1].add_bytes(form_);
    size += std::ssize(form_);
  }
  connectors::add_origin(origin, columns.subspan(2));
  chunk.rows.end_struct();
  chunk.size += size;
  held_ += size;
  if (chunk.size >= kChunkSize) return write(route);
  return held_ < kMostHeldInChunks ? Result<void>() : write_all();
}

Result<void> LogWriter::write(int route) {
  const auto entry = chunks_.extract(route);
  Chunk& chunk = entry.mapped();
  held_ -= chunk.size;
  codec::BatchPtr rows = chunk.rows.finish_rows();
  const std::int64_t place = (std::int64_t{request_.shard} << 32) + chunks_written_++;
  auto column = log_columns().end() - kColumnsOfChunk;
  for (const std::int64_t value : {std::int64_t{route}, place, request_.commit, to_micros(request_.stream_time)}) {
    TRY_ASSIGN(rows, set_column(*rows, column->name,
                                codec::repeat(value, codec::to_arrow(*column)->type(), rows->num_rows())));
    ++column;
  }
  return files_.append(*rows);
}

Result<void> LogWriter::write_all() {
  while (!chunks_.empty()) TRY(write(chunks_.begin()->first));
  return {};
}

Result<std::vector<DataFile>> LogWriter::finish() {
  TRY(write_all());
  return files_.finish();
}

}  // namespace freshet::worker
