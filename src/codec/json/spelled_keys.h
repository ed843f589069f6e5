#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codec/bytes/block.h"

namespace freshet::codec::json {

// A key as a record has spelled it, up to its closing quote, in a form that is compared without a loop.
class ExpectedKey {
 public:
  ExpectedKey() = default;
  // `key` lies in a record that is padded. One that is longer than a block is found nowhere.
  explicit ExpectedKey(std::string_view key) : bytes_(key.begin()), size_(key.size()) {}

  // A block must be readable at `raw`.
  [[nodiscard]] bool is_at(const char* raw) const {
    return std::cmp_greater_equal(std::countr_one(bytes_.where_equal(Block(raw))), size_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Block bytes_;
  std::size_t size_ = Block::kSize + 1;
};

// Which of a struct's fields a key means, for keys as records spell them: escapes and closing quote included.
// Records whose keys come in no fixed order look up every one.
class SpelledKeys {
 public:
  explicit SpelledKeys(std::size_t fields);

  // The key that starts at `raw`, in a record that is padded.
  static std::string_view key_at(const char* raw);
  // Negative if it is not known.
  [[nodiscard]] int find(std::string_view key) const;
  // Past a few spellings for each field, more are not kept.
  void add(std::string_view key, int field);

 private:
  struct Entry {
    std::string key;
    int field;
  };

  [[nodiscard]] std::size_t place_of(std::string_view key) const;

  std::vector<Entry> entries_;
  std::vector<int> table_;  // Of entries; a free place is negative.
};

}  // namespace freshet::codec::json
