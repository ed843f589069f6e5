// What the quarantine table says of a record.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/schema/origin.h"
#include "model/schema/schema.h"

namespace freshet {

struct QuarantinedRecord {
  Origin origin;
  std::string rule;
  std::string error;
  std::optional<std::string_view> payload;
  bool payload_is_whole = true;  // Otherwise the record cannot be retried.
};

// The quarantine table's columns, without ids.
const Schema& quarantine_columns();

}  // namespace freshet
