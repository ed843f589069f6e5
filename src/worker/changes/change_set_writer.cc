#include "worker/changes/change_set_writer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/ids.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/row_codec.h"
#include "codec/bytes/checksum.h"
#include "connectors/flow/change_column.h"
#include "model/definition/following.h"
#include "table/layout.h"
#include "table/rows/file_scan.h"
#include "table/rows/sort_keys.h"
#include "worker/steps/edit.h"

namespace freshet::worker {
namespace {

constexpr std::int64_t kNoFile = -1;

std::string content_of(const arrow::RecordBatch& rows, std::int64_t row) {
  codec::avro::Writer bytes;
  codec::encode_row(rows, row, bytes);
  return codec::digest(bytes.written());
}

}  // namespace

ChangeSetFile::ChangeSetFile(storage::Store& store, const TableLayout& table)
    : store_(store),
      columns_(table.schema),
      path_(table::side_file_path(table.side_folder, text("changes-{}.parquet", random_uuid()))) {
  columns_.push_back(connectors::stored_change_column());
}

Result<void> ChangeSetFile::append(const arrow::RecordBatch& rows) {
  constexpr Bytes kRowGroupSize = 32 * kMiB;
  if (rows.num_rows() == 0) return {};
  if (!file_) {
    TRY_ASSIGN(file_, table::ParquetWriter::create(store_, path_, columns_, kRowGroupSize));
  }
  TRY_ASSIGN(const codec::BatchPtr conformed, codec::conform(rows, codec::to_arrow(columns_)));
  return file_->append(*conformed);
}

Result<std::optional<ChangeSet>> ChangeSetFile::finish() {
  if (!file_) return std::nullopt;
  TRY_ASSIGN(const DataFile written, file_->finish());
  return ChangeSet{storage::file_name(path_), written.records, written.size};
}

ChangeSetWriter::ChangeSetWriter(storage::Store& store, const TableLayout& table, std::vector<std::string> key,
                                 RowStamp stamp, const std::string& cache_folder, const Ledger::GoesOn& goes_on)
    : store_(store),
      columns_(table.schema),
      key_(std::move(key)),
      stamp_(stamp),
      goes_on_(goes_on),
      gone_(Ledger::scratch(store, cache_folder, goes_on)),
      file_(store, table) {}

Result<void> ChangeSetWriter::note(std::string_view key, const DataFile& file, std::int64_t position,
                                   std::string_view content) {
  const auto [number, is_new] = file_numbers_.try_emplace(&file, std::ssize(files_));
  if (is_new) files_.push_back(&file);
  codec::avro::Writer place;
  place.integer(number->second);
  place.integer(position);
  place.raw(content);
  return gone_->put(std::string(key), place.written());
}

Result<void> ChangeSetWriter::went(std::string_view key, const DataFile& file, std::int64_t position) {
  return note(key, file, position, "");
}

Result<void> ChangeSetWriter::went_without_row(std::string_view key) {
  codec::avro::Writer place;
  place.integer(kNoFile);
  return gone_->put(std::string(key), place.written());
}

Result<void> ChangeSetWriter::went(const DataFile& file, const table::RowSet& left_out) {
  return table::FileScan{store_, columns_}.all(
      file, [&](const codec::BatchPtr& rows, std::int64_t first) -> Result<void> {
        TRY_ASSIGN(const table::SortKeys keys, table::SortKeys::of(*rows, columns_, key_));
        for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
          if (!left_out.contains(first + row)) TRY(note(keys[row], file, first + row, content_of(*rows, row)));
        }
        return goes_on_() ? Result<void>() : cancelled();
      });
}

Result<void> ChangeSetWriter::came(const DataFile& file, const table::RowSet& left_out, Rows which) {
  return table::FileScan{store_, columns_}.except(
      file, left_out, [&](const codec::BatchPtr& rows, std::int64_t /*first*/) { return add_new_rows(rows, which); });
}

Result<void> ChangeSetWriter::add_new_rows(const codec::BatchPtr& rows, Rows which) {
  if (!goes_on_()) return cancelled();
  TRY_ASSIGN(const table::SortKeys keys, table::SortKeys::of(*rows, columns_, key_));
  const auto commits = std::static_pointer_cast<arrow::Int64Array>(rows->GetColumnByName(std::string(kCommitColumn)));
  std::vector<std::int32_t> changed;
  std::vector<std::string_view> kinds;
  for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
    if (which == Rows::of_this_commit && (commits->IsNull(row) || commits->Value(row) != stamp_.commit)) continue;
    TRY_ASSIGN(const std::optional<std::string> before, gone_->get(keys[row]));
    if (before) TRY(gone_->erase(std::string(keys[row])));
    if (before && which == Rows::all && before->ends_with(content_of(*rows, row))) continue;
    changed.push_back(row);
    kinds.push_back(before ? kUpdate : kInsert);
  }
  TRY_ASSIGN(const codec::BatchPtr chosen,
             std::ssize(changed) == rows->num_rows() ? rows : codec::take_rows(rows, changed));
  return append(chosen, kinds);
}

Result<void> ChangeSetWriter::append(const codec::BatchPtr& rows, std::span<const std::string_view> kinds) {
  const std::int64_t count = std::ssize(kinds);
  const auto time_type = codec::to_arrow(Field{.kind = Kind::timestamptz})->type();
  TRY_ASSIGN(codec::BatchPtr stamped,
             set_column(*rows, std::string(kCommitColumn), codec::repeat(stamp_.commit, arrow::int64(), count)));
  TRY_ASSIGN(stamped,
             set_column(*stamped, std::string(kTimeColumn), codec::repeat(to_micros(stamp_.time), time_type, count)));
  TRY_ASSIGN(stamped, set_column(*stamped, connectors::stored_change_column().name, codec::texts(kinds)));
  return file_.append(*stamped);
}

Result<void> ChangeSetWriter::add_deleted_rows(const DataFile& file, const table::RowSet& positions) {
  std::int64_t least = file.records;
  positions.for_each([&](std::int64_t position) { least = std::min(least, position); });
  TRY_ASSIGN(const auto cursor, table::FileScan{store_, columns_}.open(file, least));
  for (std::int64_t left = positions.size(); left > 0;) {
    if (!goes_on_()) return cancelled();
    const std::int64_t first = cursor->position();
    TRY_ASSIGN(const codec::BatchPtr rows, cursor->next());
    if (!rows) return invalid("{} has fewer rows than the table says", file.path);
    std::vector<std::int32_t> wanted;
    for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
      if (positions.contains(first + row)) wanted.push_back(row);
    }
    left -= std::ssize(wanted);
    TRY_ASSIGN(const codec::BatchPtr deleted, codec::take_rows(rows, wanted));
    TRY(append(deleted, std::vector(wanted.size(), kDelete)));
  }
  deleted_rows_ += positions.size();
  return {};
}

Result<void> ChangeSetWriter::add_deleted_keys(std::span<const std::string> keys) {
  if (keys.empty()) return {};
  std::vector<const Field*> fields;
  for (const std::string& name : key_) {
    if (fields.emplace_back(find_field(columns_, name)) == nullptr && !find_path(columns_, name).empty())
      return invalid(
          "with `retention`, the key of a table that is read is made of whole columns; `derive` one from '{}'", name);
  }
  TRY_ASSIGN(const codec::BatchPtr rows, table::rows_of_keys(keys, fields));
  return append(rows, std::vector(keys.size(), kDelete));
}

Result<std::optional<ChangeSet>> ChangeSetWriter::finish() {
  std::vector<table::RowSet> deleted(files_.size());
  TRY(gone_->for_each_page("", [&](std::span<const Ledger::Entry> page) {
    std::vector<std::string> without_rows;
    for (const auto& [key, value] : page) {
      codec::avro::Reader place(value);
      if (const std::int64_t file = place.integer(); file == kNoFile) {
        without_rows.push_back(key);
      } else {
        deleted[file].add(place.integer());
      }
    }
    return add_deleted_keys(without_rows);
  }));
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (deleted[file].size() > 0) TRY(add_deleted_rows(*files_[file], deleted[file]));
  }
  TRY_ASSIGN(std::optional<ChangeSet> set, file_.finish());
  if (set) {
    set->first_commit = set->last_commit = stamp_.commit;
    set->oldest = set->newest = stamp_.time;
  }
  return set;
}

}  // namespace freshet::worker
