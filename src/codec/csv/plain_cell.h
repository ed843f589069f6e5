#pragma once

#include <string_view>

#include "codec/arrow/column_builder.h"
#include "codec/csv/cell.h"

namespace freshet::codec::csv {

// Adds a number, boolean or timestamp that is spelled as programs write it, without trying the other spellings that
// `read_cell` knows. The value is the same. False, with nothing added, for any other cell.
// The cell must be padded, as a record is.
bool add_plain_cell(ColumnBuilder& column, std::string_view cell, const Style& style);

}  // namespace freshet::codec::csv
