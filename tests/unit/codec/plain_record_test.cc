#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

#include "codec/records/decoder.h"

namespace freshet::codec {
namespace {

constexpr std::array<std::string_view, 3> kSoundRecords{
    R"({"id":12,"name":"Ada","at":"2026-01-02T03:04:05.678Z","ok":true,"geo":{"lat":-1.25,"tags":["a","b c"]},"no":null})",
    R"({"name": "K\u00f6ln \"東京\" \ud83d\ude00", "id": 1767225600123, "geo": {"tags": [], "lat": 0.1234567890123e2}})",
    R"({"ok":false,"a key that is longer than thirty-two bytes":[{"n":0},{},null],"no":[],"name":null,"id":-7,"é\n":1,)"
    R"("geo":{"lat":3,"tags":["a text that is longer than the forty-eight bytes of a short one",null]}})"};

// A few characters are replaced, removed or added, or the end is cut off.
std::string changed_a_little(std::string record, std::mt19937& random) {
  constexpr std::string_view kCharacters = "\"\"\\\\{}[],,:: 00199..-eEnutfa\t\n\x01\xc3\xff";
  for (auto changes = 1 + (random() % 2); changes > 0 && record.size() > 1; --changes) {
    const std::size_t at = 1 + (random() % (record.size() - 1));
    const std::size_t removed = random() % 20 == 0 ? std::string::npos : random() % 3;
    record.replace(at, removed, random() % 2, kCharacters[random() % kCharacters.size()]);
  }
  return record;
}

// `after` is what follows each record in memory.
Decoded decode_all(const std::vector<std::string>& records, std::string_view before, std::string_view after) {
  std::vector<std::string> padded;
  std::vector<std::string_view> views;
  padded.reserve(records.size());
  for (const std::string& record : records) {
    std::string& bytes = padded.emplace_back(std::string(before) + record + std::string(after));
    bytes.resize(before.size() + record.size() + kRecordPadding, '}');
    bytes.shrink_to_fit();
    views.emplace_back(bytes.data(), before.size() + record.size());
  }
  return make_json_decoder({.max_columns = 100}, {})->decode(views).value();
}

// A blank before a record keeps it from the short cut.
TEST(PlainRecords, GiveWhatTheThoroughReadingGives) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  std::size_t rejected = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<std::string> records;
    for (int index = 0; index < 90; ++index) {
      const std::string sound(kSoundRecords[index % 3]);
      records.push_back(index >= 30 && index % 4 == 0 ? changed_a_little(sound, random) : sound);
    }
    const Decoded quick = decode_all(records, "", std::array{"\"}", "1", "]}}", ",\"id\":1}"}[round % 4]);
    const Decoded thorough = decode_all(records, " ", "\n");
    ASSERT_EQ(quick.rows.records, thorough.rows.records) << round;
    ASSERT_TRUE(quick.rows.batch->Equals(*thorough.rows.batch)) << round;
    rejected += quick.rejections.size();
  }
  EXPECT_GT(rejected, 1000U);
  EXPECT_LT(rejected, 5500U);  // Of 6,000 changed records.
}

}  // namespace
}  // namespace freshet::codec
