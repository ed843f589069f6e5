#include <gtest/gtest.h>

#include <map>
#include <mutex>

#include "base/ids.h"
#include "storage/caching_store.h"
#include "storage/holding_store.h"
#include "storage/prefetcher.h"

namespace freshet::storage {
namespace {

// Says that it is slow, so that it is cached, and counts its reads.
class CountingStore final : public Store {
 public:
  bool is_slow(const std::string& /*path*/) override { return true; }
  Result<std::optional<ObjectInfo>> stat(const std::string& /*path*/) override { return invalid("not needed"); }
  Result<std::vector<ObjectInfo>> list(const std::string& /*folder*/, const Filter& /*wanted*/) override {
    return invalid("not needed");
  }
  Result<std::unique_ptr<ObjectWriter>> create(const std::string& /*path*/) override { return invalid("not needed"); }

  Result<std::unique_ptr<ObjectReader>> open(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    ++reads;
    if (!objects.contains(path)) return invalid("{} is missing", path);
    return read_from_memory(std::make_shared<const std::string>(objects.at(path)));
  }

  Result<void> put(const std::string& path, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    objects[path] = bytes;
    return {};
  }

  void discard(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    objects.erase(path);
  }

  std::map<std::string, std::string> objects;
  int reads = 0;

 private:
  std::mutex mutex_;
};

std::string unique_path() { return text("lake/{}.avro", random_uuid()); }

class Stores : public testing::Test {
 protected:
  std::shared_ptr<CountingStore> real = std::make_shared<CountingStore>();
};

TEST_F(Stores, ACacheKeepsOnlyFilesThatNeverChange) {
  const auto cache = make_caching_store(real);
  const std::string manifest = unique_path();
  const std::string hint = text("lake/{}/version-hint.text", random_uuid());
  for (const std::string& path : {manifest, hint}) ASSERT_TRUE(cache->put(path, "ours"));
  real->objects[hint] = "theirs";
  EXPECT_EQ(cache->get(manifest).value(), "ours");
  EXPECT_EQ(cache->get(hint).value(), "theirs");
  EXPECT_EQ(real->reads, 1);
  cache->discard(manifest);
  EXPECT_FALSE(cache->get(manifest));
}

TEST_F(Stores, AFullCacheDropsWhatWasUsedLongestAgo) {
  const auto cache = make_caching_store(real, 2500);
  const std::vector<std::string> paths{unique_path(), unique_path(), unique_path()};
  for (const std::string& path : paths) {
    ASSERT_TRUE(cache->put(path, std::string(1000, 'x')));
    ASSERT_TRUE(cache->get(paths[0]));
  }
  ASSERT_TRUE(cache->get(paths[2]));
  EXPECT_EQ(real->reads, 0);
  ASSERT_TRUE(cache->get(paths[1]));
  EXPECT_EQ(real->reads, 1);
}

TEST_F(Stores, APrefetcherFetchesABoundedStretchAhead) {
  const auto cache = make_caching_store(real);
  Prefetcher ahead(*cache);
  for (int count = 0; count < 40; ++count) real->objects[unique_path()] = "x";
  for (const auto& [path, bytes] : real->objects) ahead.add(path, kMiB);
  ahead.reach(real->objects.begin()->first);
  EXPECT_EQ(real->reads, 16);
  for (const auto& [path, bytes] : real->objects) {
    ahead.reach(path);
    ASSERT_TRUE(cache->get(path));
  }
  EXPECT_EQ(real->reads, 40);
}

TEST_F(Stores, HeldFilesAreSentByAFlushOrWhenTheyAreManyAndNeverOtherwise) {
  {
    HoldingStore abandoned(*real);
    ASSERT_TRUE(abandoned.put(unique_path(), "x"));
  }
  HoldingStore holding(*real);
  const std::string kept = unique_path();
  const std::string discarded = unique_path();
  for (const std::string& path : {kept, discarded}) ASSERT_TRUE(holding.put(path, "x"));
  holding.discard(discarded);
  EXPECT_EQ(holding.get(kept).value(), "x");
  EXPECT_TRUE(real->objects.empty());
  ASSERT_TRUE(holding.flush());
  EXPECT_EQ(real->objects, (std::map<std::string, std::string>{{kept, "x"}}));

  for (int count = 0; count < 20; ++count) ASSERT_TRUE(holding.put(unique_path(), std::string(kMiB, 'x')));
  EXPECT_EQ(real->objects.size(), 17U);
}

}  // namespace
}  // namespace freshet::storage
