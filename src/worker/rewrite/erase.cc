// The `erasure` stage: writes data files and deleted keys again, without the values that `freshet erase` was given.
#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "table/deletes/position_deletes.h"
#include "table/layout.h"
#include "table/rows/file_scan.h"
#include "table/rows/sort_keys.h"
#include "table/rows/table_writer.h"
#include "table/side_files/erased.h"
#include "worker/keyfile/key_file.h"
#include "worker/task.h"

namespace freshet::worker {
namespace {

class Eraser {
 public:
  Eraser(const EraseRequest& request, storage::Store& store, table::Erased erased)
      : request_(request), store_(store), erased_(std::move(erased)), writer_(store, request.table) {}

  Result<void> erase_in(const LiveFile& file) {
    TRY_ASSIGN(table::RowSet left_out, find_rows(file.data));
    if (left_out.size() == 0) return {};
    TRY_ASSIGN(const table::RowSet deleted, table::read_deletes(store_, file.data, file.deletes));
    left_out.add(deleted);
    result_.removed_rows += left_out.size() - deleted.size();
    result_.replaced.insert(file.data.path);
    return table::FileScan{store_, request_.table.schema}.except(
        file.data, left_out,
        [&](const codec::BatchPtr& rows, std::int64_t /*first*/) { return writer_.append(*rows); });
  }

  Result<void> erase_in(DeletedKeys segment) {
    const auto path_of = [&](const std::string& name) {
      return table::side_file_path(request_.table.side_folder, name);
    };
    TRY_ASSIGN(const KeyFile file, KeyFile::open(store_, path_of(segment.name)));
    segment.name = new_key_file_name("deleted");
    KeyFileWriter kept(store_, path_of(segment.name));
    TRY(file.scan({}, [&](const KeyEntry& entry) -> Result<void> {
      TRY_ASSIGN(const bool is_erased, has_erased_part(std::string(entry.key)));
      return is_erased ? Result<void>() : kept.add(entry);
    }));
    segment.entries = kept.entries();
    if (segment.entries == 0) return {};
    result_.deleted.push_back(std::move(segment));
    return kept.finish();
  }

  Result<EraseResult> finish() {
    TRY_ASSIGN(result_.files, writer_.finish());
    return std::move(result_);
  }

 private:
  // A part of the key that is inside a struct is named by its path.
  [[nodiscard]] Result<bool> has_erased_part(const std::string& key) const {
    Schema parts;
    for (const std::string& name : request_.table.key) {
      const std::vector<int> path = find_path(request_.table.schema, name);
      parts.push_back(path.empty() ? Field{} : field_at(request_.table.schema, path));
      parts.back().name = name;
    }
    std::vector<const Field*> fields;
    fields.reserve(parts.size());
    for (const Field& part : parts) fields.push_back(part.id > 0 ? &part : nullptr);
    TRY_ASSIGN(const codec::BatchPtr row, table::rows_of_keys({&key, 1}, fields));
    TRY_ASSIGN(const std::vector<bool> found, erased_.find_in(*row));
    return found.front();
  }

  [[nodiscard]] std::vector<bool> find_in_records(const arrow::RecordBatch& records) const {
    std::vector<bool> found(records.num_rows());
    for (int column = 0; column < records.num_columns(); ++column) {
      const auto texts = std::static_pointer_cast<arrow::BinaryArray>(records.column(column));
      const bool may_be_bare = records.column_name(column) == "payload";
      for (std::int64_t row = 0; row < texts->length(); ++row) {
        if (texts->IsValid(row) && erased_.is_in_text(texts->GetView(row), may_be_bare)) found[row] = true;
      }
    }
    return found;
  }

  [[nodiscard]] Result<table::RowSet> find_rows(const DataFile& file) const {
    const std::vector<std::string> names =
        request_.is_quarantine ? std::vector<std::string>{"payload", "key", "error"} : erased_.columns();
    table::RowSet rows;
    const table::FileScan scan{store_, table::columns_holding(request_.table.schema, names)};
    TRY(scan.all(file, [&](const codec::BatchPtr& batch, std::int64_t first) -> Result<void> {
      TRY_ASSIGN(const std::vector<bool> found,
                 request_.is_quarantine ? find_in_records(*batch) : erased_.find_in(*batch));
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        if (found[row]) rows.add(first + row);
      }
      return {};
    }));
    return rows;
  }

  const EraseRequest& request_;
  storage::Store& store_;
  table::Erased erased_;
  table::TableWriter writer_;
  EraseResult result_;
};

}  // namespace

Result<EraseResult> run_erasure(const EraseRequest& request, storage::Store& store,
                                const std::function<bool()>& goes_on) {
  TRY_ASSIGN(table::Erased erased, table::Erased::load(store, request.erased));
  Eraser eraser(request, store, std::move(erased));
  for (const LiveFile& file : request.files) TRY(goes_on() ? eraser.erase_in(file) : cancelled());
  for (const DeletedKeys& segment : request.deleted) TRY(goes_on() ? eraser.erase_in(segment) : cancelled());
  return eraser.finish();
}

}  // namespace freshet::worker
