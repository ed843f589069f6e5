#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/schema/partition.h"
#include "model/schema/schema.h"

namespace freshet {

// What new rows get as `_commit` and `_time`.
struct RowStamp {
  std::int64_t commit = 0;
  Time time;
};

// Where and how data files are written.
struct TableLayout {
  std::string location;
  Schema schema;  // With the names that the flow gives the columns.
  PartitionSpec spec;
  std::string instant;  // Ends each file's name, where Hudi looks for the commit that wrote it.
  std::string side_folder;
  // By field id, the table's names for the columns that another engine has renamed. Data files have these.
  std::map<int, std::string> stored_names;
  std::vector<std::string> key;  // These columns get Bloom filters.
  bool is_short_lived = false;   // The files are read once and dropped, so compressing them would not pay.

  // `schema` with the table's names.
  [[nodiscard]] Schema stored_schema() const;
};

}  // namespace freshet
