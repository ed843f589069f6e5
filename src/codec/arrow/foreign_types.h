// Columns from other programs' files, of types that no table has.
#pragma once

#include <set>
#include <string>

#include "codec/arrow/columns.h"

namespace freshet::codec {

// A decimal that is too wide becomes its exact text. A column of any other type that a table cannot store is left
// out, and a warning that names it is added.
Result<BatchPtr> without_foreign_types(const BatchPtr& rows, std::set<std::string>& warnings);

}  // namespace freshet::codec
