#pragma once

#include <cstddef>
#include <string>

namespace freshet::connectors {

// In bytes. PostgreSQL cuts a longer name without failing.
constexpr std::size_t kLongestPostgresName = 63;
// The table, in the target's schema, that records the last commit that each flow has delivered.
constexpr const char* kDeliveriesTable = "_freshet_deliveries";

struct PostgresTarget {
  std::string schema;  // Empty for the connection's own.
  std::string table;
};

}  // namespace freshet::connectors
