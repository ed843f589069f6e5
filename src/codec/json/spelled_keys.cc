#include "codec/json/spelled_keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cstring>

namespace freshet::codec::json {
namespace {

constexpr std::size_t kMostSpellings = 4;

// Two words that overlap cover most keys, without a call.
bool spells(const char* raw, std::string_view key) {
  const auto same = [&]<std::size_t Size>(std::size_t at) { return std::memcmp(raw + at, key.data() + at, Size) == 0; };
  const std::size_t size = key.size();
  if (size >= 8 && size <= 16) return same.operator()<8>(0) && same.operator()<8>(size - 8);
  if (size >= 4 && size < 8) return same.operator()<4>(0) && same.operator()<4>(size - 4);
  return std::memcmp(raw, key.data(), size) == 0;
}

}  // namespace

SpelledKeys::SpelledKeys(std::size_t fields) : table_(std::bit_ceil(2 * kMostSpellings * fields), -1) {}

std::string_view SpelledKeys::key_at(const char* raw) {
  for (const char* at = raw;;) {
    at += std::countr_zero(Block(at).where([](Bytes16 c) { return (c == '"') | (c == '\\'); }));
    if (*at == '"') return {raw, at + 1};
    if (*at == '\\') at += 2;
  }
}

std::size_t SpelledKeys::place_of(std::string_view key) const {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t at = XXH3_64bits(key.data(), key.size()) & mask;; at = (at + 1) & mask) {
    if (table_[at] < 0) return at;
    const std::string& known = entries_[table_[at]].key;
    if (known.size() == key.size() && spells(key.begin(), known)) return at;
  }
}

int SpelledKeys::find(std::string_view key) const {
  const int entry = table_[place_of(key)];
  return entry < 0 ? -1 : entries_[entry].field;
}

void SpelledKeys::add(std::string_view key, int field) {
  if (2 * (entries_.size() + 1) > table_.size() || find(key) >= 0) return;
  table_[place_of(key)] = static_cast<int>(entries_.size());
  entries_.push_back({std::string(key), field});
}

}  // namespace freshet::codec::json
