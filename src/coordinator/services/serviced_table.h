#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"
#include "table/planning/compaction.h"

namespace freshet::coordinator {

class BackgroundRewrite;

// The table that a service works on, and how it is to treat that table. Repairs and syncs use it too, to have files
// written again.
struct ServicedTable {
  const FlowWork& work;
  MainTable& main;
  ManagedTable& table;  // The main table or its quarantine.
  // About how many bytes may be written again. Without a budget a service does all that it can, not only what is due.
  std::optional<Bytes> budget;
  // Brings the mirrors up to date, and says whether that worked. A mirror that is behind may list any file.
  std::function<bool()> catch_up_mirrors;
  // Where a compaction may be left running, for a later sync to commit. Null if it must end within this sync.
  std::unique_ptr<BackgroundRewrite>* background = nullptr;

  [[nodiscard]] bool is_quarantine() const { return &table != &main; }
  [[nodiscard]] storage::Store& store() const { return table.lake().store; }
  [[nodiscard]] Time now() const { return table.lake().clock.now(); }
  [[nodiscard]] bool may_delete_files() const { return is_quarantine() || catch_up_mirrors(); }
  // Only a table that can be rewound keeps a trail (see trail.h), and only where files can be listed.
  [[nodiscard]] bool keeps_trail() const;
  // Fails if the table's files are not Freshet's to delete.
  [[nodiscard]] Result<void> check_owned() const;
  void report(const std::string& what) const;

  // A request to write files again under the table's present layout and sort order. It has no files yet.
  [[nodiscard]] RewriteRequest rewrite_request(const std::string& stage) const;
  // Has workers write the groups again, and returns the batch that swaps the files.
  [[nodiscard]] Result<Batch> rewrite(const RewriteRequest& request, const std::vector<table::FileGroup>& groups) const;
  // Commits the batch, and takes out with it the delete files that no longer apply to any data file.
  [[nodiscard]] Result<void> commit_rewrite(Batch& batch) const;
};

}  // namespace freshet::coordinator
