// What a shard tells the merge stage: the key of each row that it wrote or deleted, and where the row went.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/messages/merge_task.h"
#include "table/rows/table_writer.h"
#include "worker/keyfile/key_file.h"

namespace freshet::worker {

enum class ChangeKind : std::uint8_t {
  upsert,
  snapshot,   // A row as it was read, which without an order is as new as any before it.
  removal,    // Without an order, it removes whatever is before it.
  tombstone,  // A removal that only repeats a change event's, if one is just before it.
};

inline bool removes(ChangeKind kind) { return kind >= ChangeKind::removal; }

// What some rows mean. `unchanged` is empty, or names for each row the columns that keep their stored values.
struct RowChanges {
  std::vector<ChangeKind> kinds;
  std::vector<std::vector<std::string>> unchanged;
};

// Writes one shard's log, a key file that ChangeReader reads. An entry's detail is a list of integers: the kind, the
// record, the row's partition and its position there (not for a removal), and the indexes of the unchanged columns.
class ChangeLog {
 public:
  ChangeLog(storage::Store& store, const TableLayout& table, Merging merging);

  // Gives `writer` the rows that are not removals. `records` numbers their records from `first_record`.
  Result<void> add(const codec::BatchPtr& rows, const RowChanges& changes, std::span<const std::int32_t> records,
                   std::int64_t first_record, table::TableWriter& writer);
  // A removal of the row that has this sort key, whatever its order.
  Result<void> remove(std::string_view key);
  // Call it after `writer` has finished, with the files that it wrote.
  Result<ShardChanges> finish(const table::TableWriter& writer, const std::vector<DataFile>& files);

 private:
  const Schema& schema_;
  Merging merging_;
  KeyFileWriter log_;
  std::vector<std::int64_t> partition_rows_;
};

}  // namespace freshet::worker
