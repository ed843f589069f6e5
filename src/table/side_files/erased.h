// Finds erased values again, by their hashes. A value is compared as its exact text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/schema/schema.h"
#include "model/stored/repairs.h"
#include "storage/store.h"

namespace freshet::table {

// Longer ones are refused, as the search in a record's text costs by their length.
constexpr std::size_t kLongestErasedValue = 1024;

class Erased {
 public:
  // Without a path it has no values, and a new key.
  static Result<Erased> load(storage::Store& store, const std::string& path);

  [[nodiscard]] const ErasedValues& values() const { return values_; }
  [[nodiscard]] std::vector<std::string> columns() const;
  void add(const std::string& column, std::string_view value);

  // For each row, whether any column has one of its erased values.
  [[nodiscard]] Result<std::vector<bool>> find_in(const arrow::RecordBatch& rows) const;
  // For a record that may have no columns: whether a value stands in it as a word or words. A value of under six bytes
  // might be anything, so it must come right after its column's name. With `may_be_bare`, text that does not name the
  // column, such as a line of CSV, need not meet that condition.
  [[nodiscard]] bool is_in_text(std::string_view words, bool may_be_bare = true) const;

 private:
  [[nodiscard]] std::int64_t hint_of(std::string_view value) const;
  [[nodiscard]] std::string hash_of(std::string_view value) const;
  [[nodiscard]] bool has(const ErasedColumn& column, std::string_view value) const;
  [[nodiscard]] bool is_in_text(const ErasedColumn& column, std::string_view words, bool may_be_bare) const;

  ErasedValues values_;
};

}  // namespace freshet::table
