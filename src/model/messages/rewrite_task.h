#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/schema/data_file.h"
#include "model/schema/table_layout.h"

namespace freshet {

// Rows whose column holds an earlier time are past their retention.
struct Cutoff {
  int field_id = 0;
  Time time;
};

// The commits whose rows a rewind takes back.
struct TakenCommits {
  std::int64_t after = 0;
  std::vector<std::int64_t> spared;  // Ascending.

  [[nodiscard]] bool has(std::int64_t commit) const {
    return commit > after && !std::ranges::binary_search(spared, commit);
  }
};

struct RewriteResult {
  static constexpr std::string_view kTag = "rewrite";
  std::vector<DataFile> files;
  std::int64_t removed_rows = 0;  // Those that were past the request's cutoff, or were taken back.
  std::int64_t stamped_rows = 0;
};

// Writes the live rows of some files again: to compact, sort or thin them, or to give columns wider types.
struct RewriteRequest {
  using Answer = RewriteResult;
  static constexpr std::string_view kTag = "rewrite";
  std::string stage;
  std::vector<LiveFile> files;
  TableLayout table;
  Bytes file_size = 0;
  std::vector<std::string> sort_by;
  int sort_order_id = 0;
  std::optional<Cutoff> cutoff;
  // To give columns wider types: the columns that the files have. Each fills the one of its name in `table`.
  Schema former_columns;
  std::optional<RowStamp> stamp;
  std::optional<TakenCommits> taken;
};

}  // namespace freshet
