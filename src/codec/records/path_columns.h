// The `key=value` folders that Hive, Spark and others partition their files by, as columns.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codec/records/decoder.h"

namespace freshet::codec {

struct PathValue {
  std::string name;
  std::optional<std::string> value;
};

// The values in the folders of `file` that lie below `root`. If two folders have the same key, the inner one counts.
std::vector<PathValue> values_in_path(std::string_view file, std::string_view root);

// Records that follow one another in a batch, and come from one file.
struct FileRun {
  std::int32_t end = 0;
  std::vector<PathValue> values;
};

// Gives each row its file's value wherever it has none of its own. `decoded` has `schema`, which grows as the values
// ask. A record whose folder's value does not fit its column is rejected.
Result<void> fill_path_columns(std::span<const FileRun> runs, const Decoding& decoding, Schema& schema,
                               Decoded& decoded);

}  // namespace freshet::codec
