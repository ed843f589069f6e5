// Keys with their order, in a file that can be searched for a few keys or a great many without being read whole.
// It holds a commit's changes, the index of a data file, or deleted keys. docs/formats.md has its layout.
#pragma once

#include <functional>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "codec/avro/binary.h"
#include "storage/store.h"
#include "table/side_files/key_blocks.h"

namespace freshet::worker {

// A commit's rows are put in source order by their shard, shifted this far, plus their place in it. That leaves a
// shard a million million rows.
constexpr int kShardShift = 40;

// One that no other file has. It starts with `kind`.
std::string new_key_file_name(std::string_view kind);

// A file may hold several entries with one key.
struct KeyEntry {
  std::string_view key;
  std::string_view order;
  std::int64_t number = 0;  // A row's position, or a time.
  std::string_view detail;
};

struct HashedKey {
  std::uint64_t hash = 0;
  std::string_view key;

  auto operator<=>(const HashedKey&) const = default;
};

HashedKey hashed(std::string_view key);
// A copy that lasts as long as `memory`.
std::string_view keep(std::string_view bytes, std::pmr::memory_resource& memory);

// One of `count` equal parts of all hashes, so that any number of keys can be taken a part at a time.
struct HashRange {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

// A stretch of the file that was built in memory at once.
struct KeyRun {
  Bytes offset = 0;
  std::int64_t buckets = 0;
  std::int64_t entries = 0;
  Bytes entries_size = 0;
  // Its buckets share out only these high halves of hashes, so that a file may be written a part at a time.
  std::uint32_t least = 0;
  std::uint32_t greatest = UINT32_MAX;

  bool operator==(const KeyRun&) const = default;
};

// Nothing of the file stays unless it is finished. The same entries in the same order always make the same bytes.
class KeyFileWriter {
 public:
  KeyFileWriter(storage::Store& store, std::string path, Bytes run_size = 32 * kMiB)
      : blocks_(store, std::move(path)), run_size_(run_size) {}

  Result<void> add(const KeyEntry& entry);
  // Writes the entries added so far as one run. Call it before going on to another range of hashes.
  Result<void> end_run();
  Result<void> finish();

  [[nodiscard]] const std::string& path() const { return blocks_.path(); }
  [[nodiscard]] std::int64_t entries() const { return entries_; }
  [[nodiscard]] Bytes size() const { return blocks_.size(); }

 private:
  struct Held {
    std::uint64_t hash;
    std::size_t end;
  };

  table::KeyBlockWriter blocks_;
  Bytes run_size_;
  std::int64_t entries_ = 0;
  std::vector<KeyRun> runs_;
  codec::avro::Writer bytes_;
  std::vector<Held> held_;
};

class KeyContent;

// Entries are visited in no order, and their text lasts only for the visit. No entry of a damaged block is ever
// visited.
class KeyFile {
 public:
  using Visit = std::function<Result<void>(const KeyEntry& entry)>;
  using Found = std::function<Result<void>(std::size_t wanted, const KeyEntry& entry)>;
  // Writes a file again, under the same path and with the same content.
  using Rebuild = std::function<Result<void>()>;

  static Result<KeyFile> open(storage::Store& store, const std::string& path);
  // For a cache. If the file is missing, has no checksums or turns out to be damaged, now or in the middle of a later
  // search, it is rebuilt and the search goes on. `store` must outlive the result.
  static Result<KeyFile> open_cached(storage::Store& store, const std::string& path, Rebuild rebuild);
  // For a file that one stage of a sync passes to the next. Damage is transient, because the next try makes a new one.
  static Result<KeyFile> open_temporary(storage::Store& store, const std::string& path);

  // The copy is of the current version, so it has checksums even if this file has none.
  [[nodiscard]] Result<void> copy_to(storage::Store& store, const std::string& path) const;

  [[nodiscard]] std::int64_t entries() const;
  [[nodiscard]] Bytes size() const;

  // In the order that they were written in.
  [[nodiscard]] const std::vector<KeyRun>& runs() const;

  [[nodiscard]] Result<void> scan(const KeyRun& run, HashRange range, const Visit& visit) const;
  [[nodiscard]] Result<void> scan(HashRange range, const Visit& visit) const;
  // `wanted` is sorted, and within `range`.
  [[nodiscard]] Result<void> find(std::span<const HashedKey> wanted, HashRange range, const Found& found) const;

 private:
  explicit KeyFile(std::shared_ptr<KeyContent> content) : content_(std::move(content)) {}

  [[nodiscard]] Result<void> seek_each(const KeyRun& run, std::span<const HashedKey> wanted, const Found& found) const;

  std::shared_ptr<KeyContent> content_;
};

}  // namespace freshet::worker
