#include "connectors/files/seen_files.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "unit/scratch_folder.h"

namespace freshet {
namespace {

std::map<std::string, connectors::SeenFile> files(int first, int count) {
  std::map<std::string, connectors::SeenFile> result;
  for (int number = first; number < first + count; ++number) result[text("{:07}.json", number)] = {.size = number};
  return result;
}

TEST(SeenFiles, TenNewFilesDoNotRewriteAMillion) {
  const ScratchFolder folder;
  connectors::SeenFiles seen(storage::local_store());
  ASSERT_TRUE(seen.load(folder.path, {}));
  auto segments = seen.add(files(0, 1'000'000)).value();
  const connectors::SeenSegment million = segments.front();
  for (int sync = 0; sync < 100; ++sync) {
    segments = seen.add(files(1'000'000 + (sync * 10), 10)).value();
    EXPECT_EQ(segments.front(), million);
    EXPECT_LT(segments.size(), 10U);
  }

  connectors::SeenFiles restarted(storage::local_store());
  ASSERT_TRUE(restarted.load(folder.path, segments));
  EXPECT_EQ(restarted.find("0000007.json")->size, 7);
  EXPECT_EQ(restarted.find("1000999.json")->size, 1'000'999);
  EXPECT_EQ(restarted.find("1001000.json"), nullptr);
}

}  // namespace
}  // namespace freshet
