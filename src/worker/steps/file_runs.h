#pragma once

#include <vector>

#include "codec/records/path_columns.h"
#include "connectors/reader.h"
#include "worker/steps/scope.h"

namespace freshet::worker {

// The values in the `key=value` folders of a batch's files. Empty if there are none, or `path_columns` is off. A table
// that is older than path columns gets them too, so check has_path_columns before making columns of them.
Result<std::vector<codec::FileRun>> file_runs(const connectors::RawBatch& raw, const Format& format,
                                              const Provenance& provenance);

inline bool has_path_columns(const Format& format) {
  return format.path_columns == Format::PathColumns::on || format.path_columns == Format::PathColumns::unless_older;
}

}  // namespace freshet::worker
