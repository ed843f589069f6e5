#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>
#include "model/schema/data_file.h"
#include "model/schema/table_name.h"
#include "storage/store.h"
#include "table/iceberg/metadata.h"

namespace freshet::table {

struct MirrorJob {
  storage::Store& store;
  const TableName& name;
  const iceberg::TableMetadata& table;
  Time now;
  Duration reader_grace;
  std::function<std::string()> next_instant;
};

// Another format's metadata over an Iceberg table's own data files. It compares what it shows with what is live, so
// one way serves a commit, a crash, a rollback and a late start. For one table, and one thread at a time.
class Mirror {
 public:
  virtual ~Mirror() = default;
  // Shows the current snapshot. If the format cannot show some files, it changes nothing and returns those: once
  // they have been written again, it can.
  virtual Result<std::vector<LiveFile>> catch_up(const MirrorJob& job) = 0;
};

std::unique_ptr<Mirror> make_delta_mirror();
std::unique_ptr<Mirror> make_hudi_mirror();

inline std::unexpected<Error> mirror_is_ahead(const std::string& folder) {
  return fail(Fault::transient,
              "it shows a later commit than this writer has; if that lasts, delete {} to have it made again", folder);
}

}  // namespace freshet::table
