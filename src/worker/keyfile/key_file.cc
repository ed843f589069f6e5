#include "worker/keyfile/key_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/damage.h"
#include "base/ids.h"
#include "base/text.h"
#include "worker/keyfile/key_content.h"

namespace freshet::worker {
namespace {

constexpr std::int64_t kEntriesPerBucket = 12;

// Where a bucket's entries begin, and a Bloom filter of them that errs about once in a thousand times.
struct Bucket {
  std::uint32_t begin = 0;
  std::array<std::uint32_t, 7> filter{};

  static std::uint32_t bit(std::uint64_t hash, std::size_t word) {
    return 1U << (((hash * 0x9e3779b97f4a7c15U) >> (59 - (5 * word))) & 31U);
  }

  void add(std::uint64_t hash) {
    for (std::size_t word = 0; word < filter.size(); ++word) filter[word] |= bit(hash, word);
  }

  [[nodiscard]] bool may_hold(std::uint64_t hash) const {
    std::uint32_t missing = 0;
    for (std::size_t word = 0; word < filter.size(); ++word) missing |= bit(hash, word) & ~filter[word];
    return missing == 0;
  }
};

constexpr Bytes kBucketSize = sizeof(Bucket);

// Which of `count` equal parts holds the hash.
std::int64_t part_of(std::uint64_t hash, std::uint64_t count) {
  return static_cast<std::int64_t>(((hash >> 32) * count) >> 32);
}

std::int64_t high_half(std::uint64_t hash) { return static_cast<std::int64_t>(hash >> 32); }

// `half` is the high half of a hash, from the run's `least` to its `greatest`.
std::int64_t bucket_of(const KeyRun& run, std::int64_t half) {
  return (half - run.least) * run.buckets / (std::int64_t{run.greatest} - run.least + 1);
}

// The least high half of a part.
std::int64_t first_half(std::uint64_t index, std::uint64_t count) {
  return static_cast<std::int64_t>(((index << 32) + count - 1) / count);
}

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
T load(std::string_view bytes) {
  T value;
  std::memcpy(&value, &bytes.front(), sizeof value);
  return value;
}

// The last bucket only says where the entries end.
Bytes entries_offset(const KeyRun& run) { return run.offset + ((run.buckets + 1) * kBucketSize); }

// Reads ascending stretches of a file: in large pieces if they lie close together, and otherwise each alone.
class ForwardReader {
 public:
  explicit ForwardReader(KeyContent& content, Bytes mean_gap = kMiB)
      : content_(content), ahead_(mean_gap < 2 * kKiB ? 128 * kKiB : 0) {}

  Result<std::string_view> read(Bytes offset, Bytes size) {
    if (size < 0 || offset < begin_ || offset + size > begin_ + std::ssize(held_)) [[unlikely]]
      TRY(fill(offset, size));
    return std::string_view(held_.data() + (offset - begin_), size);
  }

 private:
  Result<void> fill(Bytes offset, Bytes size) {
    if (size < 0) return damaged_file(content_.path(), "its buckets are out of order");
    begin_ = offset;
    TRY_ASSIGN(held_, content_.read(offset, std::max(size, std::min(ahead_, content_.size() - offset)), buffer_));
    return {};
  }

  KeyContent& content_;
  Bytes ahead_;
  Bytes begin_ = 0;
  std::string buffer_;
  std::string_view held_;  // In the buffer.
};

Result<void> for_each_entry(std::string_view bytes, const std::string& path, const auto& visit) {
  for (codec::avro::Reader in(bytes); !in.rest().empty();) {
    const KeyEntry entry{in.bytes(), in.bytes(), in.integer(), in.bytes()};
    if (in.failed()) return damaged_file(path, "an entry is cut off");
    TRY(visit(entry));
  }
  return {};
}

}  // namespace

std::string new_key_file_name(std::string_view kind) { return text("{}-{}.keys", kind, random_uuid()); }

std::string_view keep(std::string_view bytes, std::pmr::memory_resource& memory) {
  if (bytes.empty()) return {};
  auto* kept = static_cast<char*>(memory.allocate(bytes.size(), 1));
  std::ranges::copy(bytes, kept);
  return {kept, bytes.size()};
}

HashedKey hashed(std::string_view key) { return {XXH3_64bits(key.data(), key.size()), key}; }

Result<void> KeyFileWriter::add(const KeyEntry& entry) {
  bytes_.bytes(entry.key);
  bytes_.bytes(entry.order);
  bytes_.integer(entry.number);
  bytes_.bytes(entry.detail);
  held_.push_back({hashed(entry.key).hash, bytes_.written().size()});
  ++entries_;
  return std::ssize(bytes_.written()) >= run_size_ ? end_run() : Result<void>();
}

Result<void> KeyFileWriter::finish() {
  TRY(end_run());
  TRY(blocks_.write(bytes_of<KeyRun>(runs_)));
  return blocks_.finish(std::ssize(runs_));
}

Result<void> KeyFileWriter::end_run() {
  if (held_.empty()) return {};
  const std::string& unsorted = bytes_.written();
  const auto [least, greatest] = std::ranges::minmax(held_, {}, &Held::hash);
  const KeyRun run{size(),
                   (std::ssize(held_) / kEntriesPerBucket) + 1,
                   std::ssize(held_),
                   std::ssize(unsorted),
                   static_cast<std::uint32_t>(high_half(least.hash)),
                   static_cast<std::uint32_t>(high_half(greatest.hash))};
  // A counting sort: each bucket's size, then its end, and then its entries from the back.
  std::vector<Bucket> buckets(run.buckets + 1);
  const auto size_at = [&](std::size_t index) {
    return static_cast<std::uint32_t>(held_[index].end - (index == 0 ? 0 : held_[index - 1].end));
  };
  for (std::size_t index = 0; index < held_.size(); ++index) {
    Bucket& bucket = buckets[bucket_of(run, high_half(held_[index].hash))];
    bucket.begin += size_at(index);
    bucket.add(held_[index].hash);
  }
  for (std::size_t index = 1; index < buckets.size(); ++index) buckets[index].begin += buckets[index - 1].begin;
  std::string sorted(unsorted.size(), '\0');
  for (std::size_t index = 0; index < held_.size(); ++index) {
    const std::uint32_t size = size_at(index);
    std::memcpy(&sorted[buckets[bucket_of(run, high_half(held_[index].hash))].begin -= size],
                &unsorted[held_[index].end - size], size);
  }
  runs_.push_back(run);
  held_.clear();
  bytes_ = {};
  TRY(blocks_.write(bytes_of<Bucket>(buckets)));
  return blocks_.write(sorted);
}

Result<KeyFile> KeyFile::open(storage::Store& store, const std::string& path) {
  TRY_ASSIGN(KeyContent::Opened opened, KeyContent::open(store, path));
  return KeyFile(std::make_shared<KeyContent>(std::move(opened), nullptr));
}

Result<KeyFile> KeyFile::open_cached(storage::Store& store, const std::string& path, Rebuild rebuild) {
  KeyContent::Replace replace = [&store, path, rebuild = std::move(rebuild)](const Error& /*why*/) {
    return rebuild().and_then([&] { return as_transient(KeyContent::open(store, path)); });
  };
  auto opened = KeyContent::open(store, path);
  if (!opened || !opened->blocks.has_checksums()) opened = replace({});
  TRY_ASSIGN(KeyContent::Opened sound, std::move(opened));
  return KeyFile(std::make_shared<KeyContent>(std::move(sound), std::move(replace)));
}

Result<KeyFile> KeyFile::open_temporary(storage::Store& store, const std::string& path) {
  TRY_ASSIGN(KeyContent::Opened opened, as_transient(KeyContent::open(store, path)));
  const auto give_up = [](const Error& why) { return as_transient<KeyContent::Opened>(std::unexpected(why)); };
  return KeyFile(std::make_shared<KeyContent>(std::move(opened), give_up));
}

Result<void> KeyFile::copy_to(storage::Store& store, const std::string& path) const {
  constexpr Bytes kPiece = 8 * kMiB;
  table::KeyBlockWriter copy(store, path);
  std::string buffer;
  while (copy.size() < size()) {
    TRY_ASSIGN(const std::string_view piece,
               content_->read(copy.size(), std::min(kPiece, size() - copy.size()), buffer));
    TRY(copy.write(piece));
  }
  TRY(copy.write(bytes_of<KeyRun>(runs())));
  return copy.finish(std::ssize(runs()));
}

Bytes KeyFile::size() const { return content_->size(); }

const std::vector<KeyRun>& KeyFile::runs() const { return content_->runs(); }

std::int64_t KeyFile::entries() const {
  std::int64_t entries = 0;
  for (const KeyRun& run : runs()) entries += run.entries;
  return entries;
}

Result<void> KeyFile::scan(HashRange range, const Visit& visit) const {
  for (const KeyRun& run : runs()) TRY(scan(run, range, visit));
  return {};
}

Result<void> KeyFile::find(std::span<const HashedKey> wanted, HashRange range, const Found& found) const {
  // If a run has far fewer entries than there are wanted keys, it is quicker to look each entry up among those keys.
  constexpr std::size_t kFarSmaller = 32;
  const Visit look_up = [&](const KeyEntry& entry) -> Result<void> {
    const auto same = std::ranges::equal_range(wanted, hashed(entry.key));
    return same.empty() ? Result<void>() : found(same.begin() - wanted.begin(), entry);
  };
  if (wanted.empty()) return {};
  for (const KeyRun& run : runs()) {
    const auto half_of = [](const HashedKey& key) { return high_half(key.hash); };
    const std::span own(std::ranges::lower_bound(wanted, std::int64_t{run.least}, {}, half_of),
                        std::ranges::upper_bound(wanted, std::int64_t{run.greatest}, {}, half_of));
    if (own.empty()) continue;
    const Found shifted = [&](std::size_t index, const KeyEntry& entry) {
      return found(index + (own.data() - wanted.data()), entry);
    };
    TRY(std::cmp_less(run.entries, own.size() / kFarSmaller) ? scan(run, range, look_up)
                                                             : seek_each(run, own, shifted));
  }
  return {};
}

Result<void> KeyFile::scan(const KeyRun& run, HashRange range, const Visit& visit) const {
  const std::int64_t first = std::max<std::int64_t>(run.least, first_half(range.index, range.count));
  const std::int64_t last = std::min<std::int64_t>(run.greatest, first_half(range.index + 1, range.count) - 1);
  if (first > last) return {};
  ForwardReader reader(*content_);
  const auto start_of = [&](std::int64_t bucket) {
    return reader.read(run.offset + (bucket * kBucketSize), kBucketSize).transform([](std::string_view bytes) -> Bytes {
      return load<Bucket>(bytes).begin;
    });
  };
  TRY_ASSIGN(const Bytes begin, start_of(bucket_of(run, first)));
  TRY_ASSIGN(const Bytes end, start_of(bucket_of(run, last) + 1));
  TRY_ASSIGN(const auto bytes, reader.read(entries_offset(run) + begin, end - begin));
  return for_each_entry(bytes, content_->path(), [&](const KeyEntry& entry) {
    const bool inside = range.count == 1 || std::cmp_equal(part_of(hashed(entry.key).hash, range.count), range.index);
    return inside ? visit(entry) : Result<void>();
  });
}

Result<void> KeyFile::seek_each(const KeyRun& run, std::span<const HashedKey> wanted, const Found& found) const {
  struct Candidate {
    std::size_t wanted;
    Bytes begin;
    Bytes end;
  };
  const std::int64_t spanned =
      bucket_of(run, high_half(wanted.back().hash)) - bucket_of(run, high_half(wanted.front().hash)) + 1;
  const auto gap = [&](Bytes size, std::size_t reads) {
    return reads < 2 ? kMiB : size / run.buckets * spanned / static_cast<Bytes>(reads);
  };
  std::vector<Candidate> candidates;
  ForwardReader directory(*content_, gap(run.buckets * kBucketSize, wanted.size()));
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const std::uint64_t hash = wanted[index].hash;
    TRY_ASSIGN(const auto pair,
               directory.read(run.offset + (bucket_of(run, high_half(hash)) * kBucketSize), 2 * kBucketSize));
    const auto bucket = load<Bucket>(pair);
    if (bucket.may_hold(hash))
      candidates.push_back({index, bucket.begin, load<Bucket>(pair.substr(kBucketSize)).begin});
  }
  ForwardReader entries(*content_, gap(run.entries_size, candidates.size()));
  for (const Candidate& candidate : candidates) {
    TRY_ASSIGN(const auto bytes, entries.read(entries_offset(run) + candidate.begin, candidate.end - candidate.begin));
    TRY(for_each_entry(bytes, content_->path(), [&](const KeyEntry& entry) {
      return entry.key == wanted[candidate.wanted].key ? found(candidate.wanted, entry) : Result<void>();
    }));
  }
  return {};
}

}  // namespace freshet::worker
