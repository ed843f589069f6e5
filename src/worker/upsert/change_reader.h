// How the merge stage reads the shards' change logs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "model/messages/merge_task.h"
#include "worker/keyfile/key_file.h"
#include "worker/upsert/change_log.h"

namespace freshet::worker {

// A row in one of a merge's files.
struct RowPlace {
  std::int32_t file = -1;
  std::int64_t position = 0;

  [[nodiscard]] bool exists() const { return file >= 0; }
  auto operator<=>(const RowPlace&) const = default;
};

struct Change {
  HashedKey key;
  std::int64_t sequence = 0;  // In source order.
  std::int64_t record = 0;    // The same for the rows of one record.
  std::string_view order;
  std::string_view unchanged;  // Indexes of columns, as `columns_in` reads them.
  RowPlace place;
  ChangeKind kind = ChangeKind::upsert;
};

std::vector<int> columns_in(std::string_view unchanged);

// The changes' string views point into `text`.
struct ChangeList {
  std::vector<Change> changes;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> text = std::make_unique<std::pmr::monotonic_buffer_resource>();
};

// A commit's changes, a part of the keys at a time.
class ChangeReader {
 public:
  // The shards' files are numbered in order, from `first_file`.
  static Result<ChangeReader> open(storage::Store& store, const std::vector<ShardChanges>& shards,
                                   std::int32_t first_file);

  // Into how many parts the keys must be split, so that merging one part takes less than about 100 MB.
  [[nodiscard]] std::uint64_t parts() const;
  // The changes in `range`, sorted by key and then in source order. If there are more than an even spread of the keys
  // would give, `thin` is called with those read so far, sorted likewise, and may remove some.
  [[nodiscard]] Result<ChangeList> read(HashRange range, const std::function<void(std::vector<Change>&)>& thin) const;

 private:
  // One of the files that a shard wrote for a partition.
  struct Stretch {
    std::int32_t file;
    std::int64_t rows;
  };
  struct Shard {
    KeyFile log;
    std::vector<std::vector<Stretch>> partitions;
  };

  [[nodiscard]] Change change_of(const KeyEntry& entry, std::int64_t shard) const;

  std::vector<Shard> shards_;
};

}  // namespace freshet::worker
