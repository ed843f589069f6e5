#include "worker/keyfile/key_file.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/damage.h"
#include "table/side_files/verify.h"
#include "unit/scratch_folder.h"

namespace freshet {
namespace {

class KeyFiles : public testing::Test {
 protected:
  static std::vector<std::string> numbers(int count) {
    std::vector<std::string> keys(count);
    for (int index = 0; index < count; ++index) keys[index] = std::to_string(index);
    return keys;
  }

  [[nodiscard]] Result<void> write(const std::vector<std::string>& keys) const {
    worker::KeyFileWriter writer(storage::local_store(), path, 2 * kKiB);
    for (const std::string& key : keys) TRY(writer.add({key}));
    return writer.finish();
  }

  // Quick enough to call thousands of times: the store would wait for the disk, and so would truncating the file.
  void overwrite(const std::string& bytes) const {
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
  }

  // Built by hand from its description: one run of two buckets, whose filters admit everything.
  static std::string old_file(std::int64_t version, const std::vector<std::string>& keys) {
    const auto raw = [](auto number) { return std::string(reinterpret_cast<const char*>(&number), sizeof number); };
    std::array<codec::avro::Writer, 2> halves;
    for (const std::string& key : keys) {
      codec::avro::Writer& half = halves.at(worker::hashed(key).hash >> 63);
      half.bytes(key);
      half.raw(std::string(3, '\0'));
    }
    const std::string entries = halves[0].written() + halves[1].written();
    std::string file;
    for (const std::size_t begin : {std::size_t{0}, halves[0].written().size(), entries.size()})
      file += raw(static_cast<std::uint32_t>(begin)) + std::string(28, '\xff');
    file += entries;
    for (const std::int64_t number : {0L, 2L, std::ssize(keys), std::ssize(entries)}) file += raw(number);
    if (version == 2) file += raw(0U) + raw(UINT32_MAX);
    return file + raw(1L) + raw(version) + "FRESHKEY";
  }

  // Each key is found once, by a search and by a scan of its part.
  static void expect_all(const std::vector<std::string>& keys, const worker::KeyFile& file) {
    std::vector<worker::HashedKey> wanted(keys.size());
    std::ranges::transform(keys, wanted.begin(), worker::hashed);
    std::ranges::sort(wanted);
    std::vector<int> found(keys.size());
    ASSERT_TRUE(file.find(wanted, {}, [&](std::size_t index, const worker::KeyEntry& entry) {
      found[index] += entry.key == wanted[index].key ? 1 : 100;
      return Result<void>();
    }));
    for (worker::HashRange range{0, 7}; range.index < range.count; ++range.index) {
      ASSERT_TRUE(file.scan(range, [&](const worker::KeyEntry& entry) {
        ++found.at(std::ranges::lower_bound(wanted, worker::hashed(entry.key)) - wanted.begin());
        return Result<void>();
      }));
    }
    EXPECT_EQ(found, std::vector(keys.size(), 2));
  }

  storage::Store& store = storage::local_store();
  ScratchFolder scratch;
  std::string path = scratch.path + "/file.keys";
  std::string copy_path = path + ".copy";
};

TEST_F(KeyFiles, RunsOfNarrowAndWideRangesAreSearchedAlike) {
  std::vector<std::string> keys = numbers(3000);
  std::ranges::sort(keys.begin(), keys.begin() + 2000, {}, worker::hashed);
  ASSERT_TRUE(write(keys));
  expect_all(keys, worker::KeyFile::open(store, path).value());
}

TEST_F(KeyFiles, ContentOfEverySizeAroundABlockComesBack) {
  for (std::size_t size = 985; size < 1030; ++size) {
    const std::string content(size, 'x');
    table::KeyBlockWriter writer(store, path);
    ASSERT_TRUE(writer.write(content) && writer.finish(0));
    const auto reader = table::KeyBlockReader::open(store, path).value();
    std::string buffer;
    ASSERT_EQ(reader.read(0, reader.size(), buffer).value(), content);
  }
}

TEST_F(KeyFiles, Versions1And2StillOpenAndTheirCopiesHaveChecksums) {
  const std::vector<std::string> keys = numbers(6);
  for (const int version : {1, 2}) {
    overwrite(old_file(version, keys));
    EXPECT_TRUE(table::verify_side_file(store, path));
    const worker::KeyFile file = worker::KeyFile::open(store, path).value();
    expect_all(keys, file);
    ASSERT_TRUE(file.copy_to(store, copy_path));
    expect_all(keys, worker::KeyFile::open(store, copy_path).value());
    EXPECT_TRUE(table::KeyBlockReader::open(store, copy_path)->has_checksums());
  }
}

// The masks 1 and 2 turn version 3 into 2 and 1.
TEST_F(KeyFiles, EveryFlippedByteIsDamage) {
  ASSERT_TRUE(write(numbers(150)));
  const std::string sound = store.get(path).value();
  ASSERT_GT(sound.size(), 1024);
  const auto scan = [](const worker::KeyFile& file) {
    return file.scan({}, [](const auto&) { return Result<void>(); });
  };
  for (std::size_t place = 0; place < sound.size(); ++place) {
    for (const int mask : {1, 2, 3, 0xff}) {
      std::string bytes = sound;
      bytes[place] = static_cast<char>(bytes[place] ^ mask);
      overwrite(bytes);
      for (const auto& read : {table::verify_side_file(store, path), worker::KeyFile::open(store, path).and_then(scan)})
        ASSERT_TRUE(!read && is_damage(read.error()) && read.error().message.contains(path)) << place << " ^ " << mask;
    }
  }
}

TEST_F(KeyFiles, EveryTruncationIsDamage) {
  ASSERT_TRUE(write(numbers(150)));
  for (std::string bytes = store.get(path).value(); !bytes.empty();) {
    bytes.pop_back();
    overwrite(bytes);
    const auto file = worker::KeyFile::open(store, path);
    ASSERT_TRUE(!file && is_damage(file.error())) << bytes.size();
  }
}

TEST_F(KeyFiles, ASearchVerifiesOnlyTheBlocksThatItNeeds) {
  const std::vector<std::string> keys = numbers(3000);
  ASSERT_TRUE(write(keys));
  overwrite(store.get(path).value().replace(1500, 1, "?"));
  const worker::KeyFile file = worker::KeyFile::open(store, path).value();
  int failures = 0;
  for (const std::string& key : keys) {
    const worker::HashedKey wanted = worker::hashed(key);
    int found = 0;
    const auto searched =
        file.find({&wanted, 1}, {}, [&](std::size_t, const auto&) { return ++found, Result<void>(); });
    ASSERT_TRUE(!searched || found == 1);
    failures += searched ? 0 : 1;
  }
  EXPECT_GT(failures, 0);
  EXPECT_LT(failures, 1000);
}

TEST_F(KeyFiles, ACacheIsRebuiltInTheMiddleOfASearch) {
  const std::vector<std::string> keys = numbers(3000);
  ASSERT_TRUE(write(keys));
  overwrite(store.get(path).value().replace(12 * kKiB, 4 * kKiB, 4 * kKiB, '\0'));
  int rebuilds = 0;
  const auto file = worker::KeyFile::open_cached(store, path, [&] { return ++rebuilds, write(keys); }).value();
  EXPECT_EQ(rebuilds, 0);
  expect_all(keys, file);
  EXPECT_EQ(rebuilds, 1);
}

TEST_F(KeyFiles, ACacheWithoutChecksumsIsNotTrusted) {
  overwrite(old_file(2, {"stale"}));
  expect_all(numbers(5), worker::KeyFile::open_cached(store, path, [&] { return write(numbers(5)); }).value());
}

TEST_F(KeyFiles, DamageToATemporaryFileIsTransient) {
  ASSERT_TRUE(write(numbers(3000)));
  overwrite(store.get(path).value().replace(1500, 1, "?"));
  const auto file = worker::KeyFile::open_temporary(store, path).value();
  const Error error = file.scan({}, [](const auto&) { return Result<void>(); }).error();
  EXPECT_TRUE(error.fault == Fault::transient && !is_damage(error));
}

}  // namespace
}  // namespace freshet
