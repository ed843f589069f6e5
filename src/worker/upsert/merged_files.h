#pragma once

#include "model/messages/merge_task.h"
#include "storage/prefetcher.h"
#include "table/deletes/row_set.h"
#include "table/rows/table_writer.h"
#include "worker/upsert/change_reader.h"

namespace freshet::worker {

// The files that a merge may take rows out of: the table's, and then the shards' new ones.
class MergedFiles {
 public:
  MergedFiles(storage::Store& store, const MergeRequest& request);

  [[nodiscard]] std::vector<const DataFile*> data_files() const;
  [[nodiscard]] const DataFile& data_of(std::int32_t file) const { return files_[file].data; }
  // The rows that this merge has removed from the file.
  [[nodiscard]] const table::RowSet& removed_from(std::int32_t file) const { return files_[file].removed; }
  // Whether no earlier commit has deleted the row.
  Result<bool> was_live(RowPlace place);
  void remove(RowPlace place) { files_[place.file].removed.add(place.position); }

  // For a merge on several units, which passes the rows from one step to the next.
  [[nodiscard]] std::vector<RemovedRows> removed_rows() const;
  void remove(const RemovedRows& rows);

  // Takes the rows out of the request's share of the files: by delete files, or by giving `writer` the rest of a file.
  Result<void> settle(table::TableWriter& writer, MergeResult& result);

 private:
  struct File {
    const DataFile& data;
    std::span<const DataFile> deletes;
    bool is_new = false;
    std::optional<table::RowSet> deleted;  // Read when first needed.
    table::RowSet removed;
    bool is_folded = false;  // It is written again, with the other small files of its partition.
  };

  void choose_files_to_fold();
  [[nodiscard]] std::vector<File*> own_share();
  Result<void> settle(File& file, table::TableWriter& writer, MergeResult& result);
  Result<void> read_deleted(File& file);
  Result<void> add_deletes(const File& file, MergeResult& result);

  storage::Store& store_;
  const MergeRequest& request_;
  std::vector<File> files_;
  storage::Prefetcher delete_files_;
};

}  // namespace freshet::worker
