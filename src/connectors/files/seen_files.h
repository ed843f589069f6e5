#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/files/types.h"
#include "storage/store.h"

namespace freshet::connectors {

// How much of one file is in the table.
struct SeenFile {
  // As it was listed.
  Bytes size = 0;
  std::int64_t stamp = 0;
  // What was taken.
  Bytes offset = 0;
  std::int64_t lines = 0;
  std::uint32_t crc = 0;
  std::uint32_t tail_crc = 0;  // Of the last stretch before `offset`, for large files only.
  bool unfinished = false;     // The rest, up to `size`, is half a record.
};

// Every file that a flow has read, kept in side files. A commit adds one segment and merges it only with others of
// like size, so ten new files do not rewrite a million old ones, and the segments stay few.
class SeenFiles {
 public:
  explicit SeenFiles(storage::Store& store) : store_(store) {}

  // Reads nothing if these segments are loaded already.
  Result<void> load(const std::string& side_folder, const std::vector<SeenSegment>& segments);
  [[nodiscard]] const SeenFile* find(const std::string& name) const;
  [[nodiscard]] const std::unordered_map<std::string, SeenFile>& all() const { return files_; }

  // Stores the changed files in a new segment. Returns the segments for the next checkpoint.
  Result<std::vector<SeenSegment>> add(std::map<std::string, SeenFile> changed);
  // The same, but forgets all other files.
  Result<std::vector<SeenSegment>> replace(std::map<std::string, SeenFile> all);

 private:
  storage::Store& store_;
  std::string side_folder_;
  std::vector<SeenSegment> segments_;
  std::unordered_map<std::string, SeenFile> files_;
};

}  // namespace freshet::connectors
