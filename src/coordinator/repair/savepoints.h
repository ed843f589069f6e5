// A savepoint is an Iceberg tag, on a flow's table and on its quarantine. Expiry keeps what it needs.
#pragma once

#include <string>
#include <string_view>

#include "coordinator/commit/main_table.h"
#include "coordinator/report.h"

namespace freshet::coordinator {

// Without a name it gets one from the time.
Result<void> make_savepoint(MainTable& main, std::string name, SyncReport& report);
// The same, of the snapshots as they are. It makes no commit, so it can come in the middle of one.
Result<void> tag_savepoint(MainTable& main, const std::string& name, SyncReport& report);
Result<void> drop_savepoint(const lake::Lake& lake, const TableName& table, const std::string& name,
                            SyncReport& report);

// Brings the quarantine to the main table's checkpoint. Returns false if only a restore or a reset can do that, which
// must therefore go on without it.
Result<bool> try_to_update_quarantine(MainTable& main);

// "reset-20260131T120000123".
std::string savepoint_name(std::string_view prefix, Time now);
// `done`, and then the command that undoes it by restoring `savepoint`.
std::string with_undo(std::string_view done, const TableName& table, const std::string& savepoint);

}  // namespace freshet::coordinator
