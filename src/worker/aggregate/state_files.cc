#include "worker/aggregate/state_files.h"

#include <algorithm>
#include <array>

#include "base/damage.h"
#include "codec/arrow/row_codec.h"
#include "model/definition/location.h"
#include "model/schema/schema_growth.h"
#include "model/stored/input_schemas.h"
#include "model/stored/stored.h"
#include "table/layout.h"
#include "table/rows/sort_keys.h"
#include "worker/keyfile/key_cache.h"

namespace freshet::worker {
namespace {

bool is_number(Kind kind) { return kind >= Kind::int32 && kind <= Kind::decimal; }

Result<void> unite(Schema& united, const Schema& more);

Result<void> unite(Field& united, const Field& other) {
  if (is_promotion(united, other)) {
    united = other;
  } else if (united.kind == other.kind || is_promotion(other, united)) {
    return unite(united.children, other.children);
  } else if (is_number(united.kind) && is_number(other.kind) &&
             (united.kind == Kind::float64 || other.kind == Kind::float64)) {
    united = {united.name, Kind::float64};
  } else {
    return invalid(
        "what the aggregate has stored is of type {}, but its input now makes it {}; cast it back in `transform`, or "
        "use `freshet reset`",
        type_name(united), type_name(other));
  }
  return {};
}

Result<void> unite(Schema& united, const Schema& more) {
  for (const Field& field : more) {
    if (Field* known = find_field(united, field.name)) {
      TRY(unite(*known, field));
    } else {
      united.push_back(field);
    }
  }
  return {};
}

// Of a state that is compared as a whole. See the recipes in sql/aggregate_functions.cc.
void order_fields(Field& state) {
  if (state.kind == Kind::structure && find_field(state.children, "w") != nullptr &&
      find_field(state.children, "u") != nullptr)
    std::ranges::sort(state.children, {}, &Field::name);
}

}  // namespace

StateEntry StateEntry::of(const KeyEntry& entry) {
  codec::avro::Reader order(entry.order);
  return {entry.key, entry.number, order.integer(), order.integer(), entry.detail};
}

Result<Schema> unite_state_columns(std::span<const Schema> all) {
  Schema united;
  for (const Schema& columns : all) TRY(unite(united, columns));
  for (Field& column : united) order_fields(column);
  return united;
}

Result<void> StateWriter::begin(const Schema& columns) {
  TRY(file_.add({.key = kNoGroup, .detail = to_stored(InputSchemas{columns})}));
  return file_.end_run();
}

Result<void> StateWriter::add(const StateEntry& entry) {
  codec::avro::Writer order;
  order.integer(entry.slice);
  order.integer(entry.rows);
  return file_.add({entry.key, order.written(), entry.pane, entry.state});
}

Result<void> StateWriter::add(StateEntry entry, const arrow::RecordBatch& states, std::int64_t row) {
  codec::avro::Writer state;
  codec::encode_row(states, row, state);
  entry.state = state.written();
  return add(entry);
}

SegmentFiles::SegmentFiles(storage::Store& store, std::string side_folder, std::string cache_folder)
    : store_(store), table_{.side_folder = std::move(side_folder)}, cache_{.cache_folder = std::move(cache_folder)} {}

Result<KeyFile> SegmentFiles::open(const std::string& name) {
  const std::string path = table::side_file_path(table_.side_folder, name);
  return is_remote(path) ? KeyCache(store_, cache_, table_).copy_of(path) : KeyFile::open(store_, path);
}

void SegmentFiles::keep_only(const std::vector<StateSegment>& segments) {
  if (!is_remote(table_.side_folder)) return;
  std::vector<std::string> paths;
  for (const StateSegment& segment : segments) {
    for (const std::string& name : {segment.states, segment.panes, segment.rows})
      paths.push_back(table::side_file_path(table_.side_folder, name));
  }
  KeyCache(store_, cache_, table_).keep_only(paths);
}

Result<void> StateFiles::add(Result<KeyFile> opened) {
  TRY_ASSIGN(KeyFile entries, std::move(opened));
  Result<InputSchemas> stored = damaged_file("a file of states", "it lacks its columns");
  const HashedKey wanted = hashed(kNoGroup);
  TRY(entries.find({&wanted, 1}, {}, [&](std::size_t /*wanted*/, const KeyEntry& entry) {
    stored = from_stored<InputSchemas>(entry.detail);
    return Result<void>();
  }));
  TRY(stored);
  TRY_ASSIGN(columns_, unite_state_columns(std::array{columns_, stored->source}));
  files_.push_back({std::move(entries), std::move(stored->source)});
  return {};
}

Result<void> StateFiles::add_shards(storage::Store& store, std::span<const ShardStates> shards) {
  for (const ShardStates& shard : shards) {
    if (!shard.path.empty()) TRY(add(KeyFile::open_temporary(store, shard.path)));
  }
  return {};
}

Result<void> StateFiles::add_segments(SegmentFiles& from, std::span<const StateSegment> segments) {
  for (const StateSegment& segment : segments) TRY(add(from.open(segment.states)));
  return {};
}

std::uint64_t StateFiles::parts() const {
  constexpr Bytes kPartSize = 24 * kMiB;
  constexpr Bytes kHeldPerEntry = 100;
  Bytes size = 0;
  for (const File& file : files_) size += file.entries.size() + (file.entries.entries() * kHeldPerEntry);
  return (size / kPartSize) + 1;
}

Result<void> StateFiles::scan(HashRange range, const Visit& visit) const {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    TRY(files_[file].entries.scan(range, [&](const KeyEntry& entry) {
      return entry.key == kNoGroup ? Result<void>() : visit(file, StateEntry::of(entry));
    }));
  }
  return {};
}

}  // namespace freshet::worker
