// What Debezium's change events say.
#pragma once

#include "codec/cdc/datum.h"

namespace freshet::codec::cdc {

struct Envelope {
  enum class Operation : std::uint8_t { write, read, remove, truncate, message };

  Operation operation = Operation::write;
  std::string position;  // See position.h. Empty for a snapshot's read that has no place in the log.
  Datum row;
  std::vector<std::string> unchanged;  // The columns that the database left out, which are null in `row`.
};

Result<Envelope> open_envelope(Datum payload);

}  // namespace freshet::codec::cdc
