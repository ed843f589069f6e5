// Delivery to outside systems. Each delivery records its commit at the target, atomically with the rows, and skips a
// commit that is already recorded there.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/definition/target.h"
#include "model/schema/schema.h"

namespace freshet::connectors {

// The rows that one commit has written and deleted.
struct Changes {
  // Rows that are deleted have only the key's columns.
  using Visit = std::function<Result<void>(const codec::BatchPtr& rows, bool are_deleted)>;

  std::string flow_id;
  std::int64_t commit = 0;
  Schema columns;
  bool is_keyed = false;  // With no key columns there is one row at most.
  Schema key;
  // The deletes come first. No key has two rows.
  std::function<Result<void>(const Visit&)> read;
};

// These ask the target's connector.
Result<void> deliver(const OutsideTarget& target, const Changes& changes, std::set<std::string>& warnings);
Result<void> reach_target(const OutsideTarget& target);

}  // namespace freshet::connectors
