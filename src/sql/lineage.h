#pragma once

#include <string>
#include <vector>

#include "sql/syntax.h"

namespace freshet::sql {

// The hidden column that says which input row an output row came from.
constexpr const char* kOrdinal = "__row";

// Makes the query return kOrdinal as its last column, and keeps that and `hidden` out of `*`. Refuses a query
// whose result would depend on how rows are batched, or that reads anything but `input`.
Result<void> thread_ordinal(Database& database, const Wrapped& sql, const std::vector<std::string>& hidden,
                            Tree& query);

}  // namespace freshet::sql
