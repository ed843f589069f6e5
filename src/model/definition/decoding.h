#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/units.h"
#include "model/definition/steps.h"
#include "model/schema/schema.h"

namespace freshet {

// What a declared schema does with a field that it does not name.
enum class ExtraFields : std::uint8_t { ignore, invalid, add };

// A map from the path of each value that did not fit to its text. Rows that have such values are counted under this
// name too, among the failed checks.
constexpr std::string_view kRescuedColumn = "_rescued";

// How bytes become typed rows.
struct Decoding {
  std::optional<Schema> declared;
  std::vector<Condition> constraints;  // What a declared schema asks of values besides their types.
  ExtraFields extra_fields = ExtraFields::ignore;
  ColumnHints hints;
  int max_columns = 0;
  Bytes max_record_size = 0;
  bool rescues = false;  // A value that does not fit its column is null there, and is kept in kRescuedColumn.
  Schema committed;      // The source's types as of the last commit, which readers must keep to.

  [[nodiscard]] bool admits_new_columns() const { return !declared || extra_fields == ExtraFields::add; }
};

}  // namespace freshet
