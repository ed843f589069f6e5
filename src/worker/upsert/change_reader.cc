#include "worker/upsert/change_reader.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "codec/avro/binary.h"

namespace freshet::worker {
namespace {

void add_to(ChangeList& list, Change change) {
  for (std::string_view* bytes : {&change.key.key, &change.order, &change.unchanged}) *bytes = keep(*bytes, *list.text);
  list.changes.push_back(change);
}

void sort_by_key(std::vector<Change>& changes) {
  std::ranges::sort(changes, [](const Change& a, const Change& b) {
    return a.key.hash != b.key.hash ? a.key.hash < b.key.hash
                                    : std::tie(a.key.key, a.sequence) < std::tie(b.key.key, b.sequence);
  });
}

}  // namespace

std::vector<int> columns_in(std::string_view unchanged) {
  std::vector<int> columns;
  for (codec::avro::Reader in(unchanged); !in.rest().empty();) columns.push_back(static_cast<int>(in.integer()));
  return columns;
}

Result<ChangeReader> ChangeReader::open(storage::Store& store, const std::vector<ShardChanges>& shards,
                                        std::int32_t first_file) {
  ChangeReader reader;
  for (const ShardChanges& shard : shards) {
    if (shard.log.empty()) continue;
    TRY_ASSIGN(KeyFile log, KeyFile::open_temporary(store, shard.log));
    std::vector<std::vector<Stretch>> partitions(shard.files.size());
    for (std::size_t index = 0; index < shard.files.size(); ++index) {
      partitions.at(shard.partitions[index]).push_back({first_file++, shard.files[index].records});
    }
    reader.shards_.push_back({std::move(log), std::move(partitions)});
  }
  return reader;
}

std::uint64_t ChangeReader::parts() const {
  constexpr Bytes kPartSize = 96 * kMiB;
  // A change, and what the merge keeps for its key.
  constexpr Bytes kHeldPerChange = 200;
  Bytes size = 0;
  for (const Shard& shard : shards_) size += shard.log.size() + (shard.log.entries() * kHeldPerChange);
  return (size / kPartSize) + 1;
}

Result<ChangeList> ChangeReader::read(HashRange range, const std::function<void(std::vector<Change>&)>& thin) const {
  std::size_t limit = 1024;
  for (const Shard& shard : shards_) limit += shard.log.entries() / range.count * 9 / 8;
  ChangeList list;
  list.changes.reserve(limit);
  for (std::int64_t shard = 0; shard < std::ssize(shards_); ++shard) {
    for (const KeyRun& run : shards_[shard].log.runs()) {
      TRY(shards_[shard].log.scan(run, range, [&](const KeyEntry& entry) -> Result<void> {
        add_to(list, change_of(entry, shard));
        return {};
      }));
      if (list.changes.size() <= limit) continue;
      ChangeList crowded = std::exchange(list, {});
      sort_by_key(crowded.changes);
      thin(crowded.changes);
      for (const Change& change : crowded.changes) add_to(list, change);
      limit = std::max(limit, 2 * list.changes.size());
    }
  }
  sort_by_key(list.changes);
  return list;
}

Change ChangeReader::change_of(const KeyEntry& entry, std::int64_t shard) const {
  codec::avro::Reader detail(entry.detail);
  Change change{.key = hashed(entry.key),
                .sequence = (shard << kShardShift) + entry.number,
                .order = entry.order,
                .kind = static_cast<ChangeKind>(detail.integer())};
  change.record = (shard << kShardShift) + detail.integer();
  if (!removes(change.kind)) {
    auto stretch = shards_[shard].partitions.at(detail.integer()).begin();
    std::int64_t position = detail.integer();
    for (; position >= stretch->rows; ++stretch) position -= stretch->rows;
    change.place = {stretch->file, position};
  }
  change.unchanged = detail.rest();
  return change;
}

}  // namespace freshet::worker
