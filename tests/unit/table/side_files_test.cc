#include <gtest/gtest.h>

#include <fstream>

#include "base/damage.h"
#include "model/stored/seal.h"
#include "table/side_files/avro_file.h"
#include "table/side_files/verify.h"
#include "unit/scratch_folder.h"

namespace freshet {
namespace {

class SideFiles : public testing::Test {
 protected:
  // Calls `check` with each bit of the file flipped in turn.
  void flip_each_bit(const std::string& path, const auto& check) {
    const std::string sound = store.get(path).value();
    for (std::size_t bit = 0; bit < sound.size() * 8; ++bit) {
      std::string bytes = sound;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
      std::ofstream(path, std::ios::binary | std::ios::in) << bytes;
      ASSERT_TRUE(check()) << "bit " << bit;
    }
  }

  storage::Store& store = storage::local_store();
  ScratchFolder scratch;
  std::string json = scratch.path + "/file.json";
  std::string avro = scratch.path + "/file.avro";
};

TEST_F(SideFiles, EveryFlippedBitOfJsonIsDamage) {
  ASSERT_TRUE(store.put(json, seal_json(R"({"value":["a",1],"version":1})")));
  ASSERT_TRUE(table::verify_side_file(store, json));
  flip_each_bit(json, [&] {
    const auto verified = table::verify_side_file(store, json);
    return !verified && is_damage(verified.error()) && verified.error().message.contains(json);
  });
}

// A few bits mean nothing, such as those that pad the compressed block.
TEST_F(SideFiles, AFlippedBitOfAvroIsDamageOrChangesNothing) {
  ASSERT_TRUE(table::write_avro_side_file(store, avro, R"("long")", 3, "abc"));
  ASSERT_TRUE(table::verify_side_file(store, avro));
  flip_each_bit(avro, [&] {
    const auto read = table::read_avro_side_file(store, avro);
    return read ? read->count == 3 && read->records == "abc" && read->metadata.at("freshet.version") == "2"
                : is_damage(read.error());
  });
}

TEST_F(SideFiles, ThoseFromBeforeChecksumsStillOpen) {
  ASSERT_TRUE(store.put(json, R"({"value":[],"version":1})"));
  EXPECT_TRUE(table::verify_side_file(store, json));
  ASSERT_TRUE(store.put(avro, codec::avro::write_container({{"freshet.version", "1"}}, R"("long")", 3, "abc")));
  EXPECT_EQ(table::read_avro_side_file(store, avro).value().records, "abc");
}

}  // namespace
}  // namespace freshet
