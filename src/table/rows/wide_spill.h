#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "codec/arrow/columns.h"
#include "codec/avro/binary.h"
#include "model/schema/schema.h"
#include "table/rows/spill_file.h"

namespace freshet::table {

// Like Spill, for rows of very many columns. Spill cuts every column into a piece for each group, and a piece of a few
// rows costs far more than its values do. This sets whole rows aside instead.
class WideSpill {
 public:
  explicit WideSpill(Schema schema) : schema_(std::move(schema)) {}

  [[nodiscard]] bool empty() const { return groups_.empty(); }
  // `groups` has the group of each row.
  Result<void> add(const arrow::RecordBatch& rows, const std::vector<std::int32_t>& groups);
  // Gives the rows back a group at a time, each in the order it was added in.
  Result<void> drain(const std::function<Result<void>(std::int32_t group, const codec::BatchPtr& rows)>& consume);

 private:
  struct Group {
    codec::avro::Writer held;  // Each row is Avro bytes.
    std::vector<SpillFile::Piece> pieces;
  };

  Result<void> flush();

  Schema schema_;
  std::map<std::int32_t, Group> groups_;
  Bytes held_size_ = 0;
  SpillFile file_;
};

}  // namespace freshet::table
