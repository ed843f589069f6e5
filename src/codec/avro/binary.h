// Avro's binary encoding.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

namespace freshet::codec::avro {

class Writer {
 public:
  // int, long, enum, a union's branch, and the count before an array's items.
  void integer(std::int64_t value);
  // string and bytes.
  void bytes(std::string_view value);
  // boolean, float, double and fixed.
  void raw(std::string_view value) { written_ += value; }
  void boolean(bool value) { written_ += value ? '\1' : '\0'; }

  // An array of `items`, each written by `write`.
  void array(const auto& items, const auto& write) {
    if (!items.empty()) integer(std::ssize(items));
    for (const auto& item : items) write(item);
    integer(0);
  }

  [[nodiscard]] const std::string& written() const { return written_; }
  void clear() { written_.clear(); }

 private:
  std::string written_;
};

// Reading past the end gives zeros and empty text, and sets failed().
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes), items_left_(std::ssize(bytes) + kMostEmptyItems) {}

  std::int64_t integer();
  std::string_view raw(std::int64_t size);
  std::string_view bytes() { return raw(integer()); }
  // The number of items in an array's or map's next block; 0 ends it.
  std::int64_t block_count();

  void set_failed() { failed_ = true; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  // A null or an empty record takes no bytes, so the size of the data does not limit how many an array has.
  static constexpr std::int64_t kMostEmptyItems = 10'000;

  std::string_view rest_;
  std::int64_t items_left_;
  bool failed_ = false;
};

}  // namespace freshet::codec::avro
