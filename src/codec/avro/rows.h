#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codec/avro/binary.h"
#include "codec/avro/schema.h"
#include "codec/records/row_parser.h"
#include "model/definition/decoding.h"

namespace freshet::codec::avro {

// Avro's binary encoding straight to columns. A schema that is not a record gives the one column `value`.
class DatumParser final : public RowParser {
 public:
  // Columns that `decoding` already has a type for may keep it. See apply_logical_types().
  static Result<std::unique_ptr<DatumParser>> make(Node schema, const Decoding& decoding);

  [[nodiscard]] std::string warning() const override;

  // For data that follow one another, as in a container's block: takes one from the front of `data`.
  Result<void> append_first(std::string_view& data);

 private:
  DatumParser(Node schema, Schema columns, std::vector<std::string> warnings)
      : RowParser(std::move(columns)), schema_(std::move(schema)), warnings_(std::move(warnings)) {}
  Result<void> parse(std::string_view record, ColumnBuilder& row) override;

  Node schema_;
  std::vector<std::string> warnings_;
  bool has_cut_nanoseconds_ = false;
  std::string_view* rest_ = nullptr;  // During append_first(), it is given the bytes after the datum. Otherwise null.
};

}  // namespace freshet::codec::avro
