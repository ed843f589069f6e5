// Forgetting old snapshots, and deleting the files that only they needed.
#pragma once

#include <set>
#include <string>

#include "model/definition/maintenance.h"
#include "storage/store.h"
#include "table/iceberg/metadata.h"

namespace freshet::table {

// The change that forgets the snapshots which are no longer kept, and the references that are past their age.
//
// A branch with a `max-snapshot-age-ms`, its own or the table's, keeps what Java's Iceberg would. Without one, `policy`
// decides for `main`: the snapshots beyond the newest `keep_snapshots` go, as do those that were replaced longer than
// `keep_history` ago, but `min-snapshots-to-keep` stay. Other branches then keep all that they do not share with
// `main`. The current snapshot's ancestors always stay, back to the first whose summary has `needed_key`.
Result<iceberg::TableChange> plan_expiry(const iceberg::TableMetadata& table, const Maintenance& policy, Time now,
                                         const std::string& needed_key);

// Whether `expiry` forgets enough to be worth a look at all of the table's manifests.
bool is_expiry_due(const iceberg::TableMetadata& table, const iceberg::TableChange& expiry, const Maintenance& policy);

// Deletes what `before` needed and `after` does not. A query may still be reading the rows, so their files wait until
// `grace` after they were replaced, in a list that delete_waiting_files() works off. Returns how many it deleted.
Result<std::int64_t> delete_expired_files(storage::Store& store, const iceberg::TableMetadata& before,
                                          const iceberg::TableMetadata& after, Duration grace, Time now);
// The data and delete files that `before` needed and `after` does not, wherever they lie.
Result<std::vector<std::string>> expired_row_files(storage::Store& store, const iceberg::TableMetadata& before,
                                                   const iceberg::TableMetadata& after);
// Deletes the files whose grace has ended by `now`, and their lists. Returns how many files were listed.
Result<std::int64_t> delete_waiting_files(storage::Store& store, const iceberg::TableMetadata& table, Time now);

// The files in the table's own folders that nothing names, and that were last written before `older_than`.
Result<std::vector<std::string>> find_orphans(storage::Store& store, const iceberg::TableMetadata& table,
                                              Time older_than);

// The side file whose age says when orphans were last looked for.
constexpr const char* kSweptMarker = "swept";

}  // namespace freshet::table
