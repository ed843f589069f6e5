// The options, position and ranges of the file connector.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "connectors/settings.h"

namespace freshet::connectors {

struct FileOptions {
  enum class OnChange : std::uint8_t { fail, ignore, reread, replace };
  enum class Order : std::uint8_t { name, modified };

  std::string path;  // A folder or one file.
  std::string pattern;
  std::string path_date;
  Duration lookback{};
  std::string queue;
  Duration list_every{};
  OnChange on_change = OnChange::fail;
  std::optional<Order> order;
  std::string project_folder;         // Files under it are remembered by their relative names.
  std::vector<std::string> excluded;  // The project's own files and folders.
  bool ad_hoc = false;  // From `freshet ingest`: the table may have had other paths, and a named file is complete.
  bool may_be_absent = false;  // Whether a missing folder is no error. Not sent to workers.
  bool order_decides = false;  // The files' order decides between two rows of one key. Not sent to workers.
};

using FileSource = SourceWith<FileOptions>;

// A side file that lists files which were read.
struct SeenSegment {
  std::string name;
  std::int64_t entries = 0;

  bool operator==(const SeenSegment&) const = default;
};

struct FilesPosition {
  static constexpr std::string_view kConnector = "files";
  static constexpr int kVersion = 1;
  std::string path;
  std::vector<SeenSegment> seen;  // Oldest first.
  Time listed_at;                 // Of the last full listing whose files are all in the table.
};

// Bytes of one file, from where a record begins.
struct FileRange {
  std::string name;  // As the checkpoint and `_file` have it.
  std::string path;
  Bytes begin = 0;
  Bytes end = 0;
  // A place at or before `begin` with a known number of lines before it, to count on from.
  Bytes anchor = 0;
  std::int64_t anchor_lines = 0;
  bool complete = false;  // Nobody is still writing the file.
  bool is_cut = false;    // `end` is a line break in the middle of the file, which may turn out to be inside a record.
  bool settled = false;   // It has not changed for a while.
  std::optional<std::int64_t> stamp;  // Of an object, which must still have it.
  bool escapes_by_backslash = false;  // See CsvOptions.
  // A compressed file cannot be cut, so tasks share it instead. Each decompresses it from `begin`, and takes only the
  // records that start in its share of the text. The last share has no end, and its outcome is the whole range's.
  Bytes share_begin = 0;
  std::optional<Bytes> share_end;
};

// What reading a FileRange found. When the range has a defect instead, a transient fault means that the file may still
// be being written, and a conflict that it was cut inside a record or must be read in another way.
struct FileOutcome {
  Bytes end = 0;  // Short of the range's own end when the last record is unfinished.
  std::int64_t lines = 0;
  std::uint32_t crc = 0;  // CRC-32C of the bytes up to `end`.
};

struct FileTarget {
  enum class Format : std::uint8_t { parquet, csv, jsonl };
  std::string path;
  Format format = Format::parquet;
  bool escapes_formulas = true;
};

}  // namespace freshet::connectors
