#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "base/units.h"
#include "codec/arrow/columns.h"
#include "table/rows/spill_file.h"

namespace freshet::table {

// Sets rows aside by group, in a nameless temporary file, so that any number of groups takes bounded memory.
class Spill {
 public:
  // `groups` has the group of each row.
  Result<void> add(codec::BatchPtr rows, const std::vector<std::int32_t>& groups);
  // Gives the rows back a group at a time, each in the order it was added in.
  Result<void> drain(const std::function<Result<void>(std::int32_t group, const codec::BatchPtr& rows)>& consume);

 private:
  Result<void> flush();
  Result<void> write_piece(std::int32_t group, const arrow::RecordBatch& rows);

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<codec::BatchPtr> held_;
  std::vector<std::int32_t> held_groups_;
  Bytes held_size_ = 0;
  SpillFile file_;
  std::map<std::int32_t, std::vector<SpillFile::Piece>> pieces_;
};

}  // namespace freshet::table
