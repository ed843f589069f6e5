#pragma once

#include <set>
#include <string>
#include <vector>

#include "connectors/files/types.h"
#include "storage/store.h"

namespace freshet::connectors {

struct ListedFile {
  std::string name;
  storage::ObjectInfo object;
  bool complete = false;  // Nobody can still be writing it: it is in a bucket, or was named to `freshet ingest`.
  bool settled = false;   // Nobody seems to be writing it: its last line needs no line break, and it waits no longer.
};

// Whether the last name in `path` is a hidden or a temporary one.
bool is_passed_over(std::string_view path);
// Takes the files and folders that the source may mean. `source` must outlive it.
storage::Store::Filter filter_for(const FileSource& source);

// The next four functions return files sorted by name. Hidden, temporary and empty ones are passed over, as are those
// outside `pattern`.

// All that the source means.
Result<std::vector<ListedFile>> list_files(const FileSource& source, storage::Store& store, Time now);
// The same in one request fewer, for a source that is known to be a folder and not one file.
Result<std::vector<ListedFile>> list_folder(const FileSource& source, storage::Store& store, Time now);
// Those in the folders that `path_date` names for `since` and later.
Result<std::vector<ListedFile>> list_recent_files(const FileSource& source, storage::Store& store, Time since,
                                                  Time now);
// Those of `paths` that are there.
Result<std::vector<ListedFile>> look_up_files(const FileSource& source, storage::Store& store,
                                              const std::set<std::string>& paths, Time now);

// How long a local file must stay unchanged to count as settled.
constexpr std::chrono::minutes kSettling{1};

// Relative to the project if it is inside, so that a project can be moved with its input.
std::string name_in_project(const FileSource& source, const std::string& path);

}  // namespace freshet::connectors
