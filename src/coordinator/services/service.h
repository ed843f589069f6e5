// A table service keeps a table healthy: it applies retention, compacts, expires snapshots or deletes files.
#pragma once

#include <cstdint>
#include <memory>

#include "coordinator/services/serviced_table.h"

namespace freshet::coordinator {

// Why the services are being considered.
struct Occasion {
  bool is_periodic = false;  // The time has come to look at everything, whether or not the table has changed.
  bool has_grown = false;    // Enough commits have added files, or the last budget left work undone.
};

// An object serves one table once: plan(), and then commit() if there is something to do.
class TableService {
 public:
  enum class Planned : std::uint8_t { nothing, all, part };  // `part` if the budget leaves some work for later.

  virtual ~TableService() = default;
  // It must cost nothing: it is asked after every sync.
  [[nodiscard]] virtual bool is_due(const Occasion& occasion) const = 0;
  // Decides what to do, and keeps that for commit(). It may read manifests and list files.
  virtual Result<Planned> plan(const ServicedTable& serviced) = 0;
  virtual Result<void> commit(const ServicedTable& serviced) = 0;
};

// Each is in the file of its name.
std::unique_ptr<TableService> make_state_compaction();
std::unique_ptr<TableService> make_change_set_compaction();
std::unique_ptr<TableService> make_log_trimming();
std::unique_ptr<TableService> make_retention();
std::unique_ptr<TableService> make_compaction();
std::unique_ptr<TableService> make_expiry();
std::unique_ptr<TableService> make_grace_deletion();
std::unique_ptr<TableService> make_orphan_removal();

}  // namespace freshet::coordinator
