#pragma once

#include <memory>
#include <set>
#include <stop_token>

#include "connectors/files/folder_watch.h"
#include "connectors/files/listing.h"
#include "connectors/files/notifications.h"
#include "connectors/source.h"

namespace freshet::connectors {

// Decides where a sync looks for files: everywhere, in recent folders, or at what a queue tells of. The last two can
// miss a file, so everything is still listed every `list_every`. A large local folder is watched instead of being
// listed each time.
class FileFinder {
 public:
  // `source` must outlive it.
  FileFinder(const FileSource& source, storage::Store& store, SourceUse use);

  // `listed_at` is the time of the last full listing, as the checkpoint has it.
  Result<std::vector<ListedFile>> find(Time listed_at, Time now, const std::stop_token& stop,
                                       std::vector<Error>& notices);

  // Call this after find() with the files that the next find() must return even if they do not change. Without this
  // call, or with nullopt, the next find() lists a watched folder in full.
  void find_again(std::optional<std::set<std::string>> paths) { again_ = std::move(paths); }

  // The `listed_at` for the next checkpoint, given whether all that was found is in the table.
  [[nodiscard]] Time listed_at(bool all_taken) const {
    return all_taken && full_listing_at_ ? *full_listing_at_ : listed_at_;
  }

  // Says that all that was found is committed, but for the files at `open`.
  Result<void> settle(const std::set<std::string>& open);

 private:
  // The paths to look at in a watched folder. Nothing if the folder must be listed.
  std::optional<std::set<std::string>> watched_changes(Time now);

  const FileSource& source_;
  storage::Store& store_;
  SourceUse use_;
  std::unique_ptr<Notifications> queue_;
  bool is_folder_ = false;        // The source is in a bucket, and has had files under its path.
  std::size_t files_listed_ = 0;  // By the last full listing.
  std::unique_ptr<FolderWatch> watch_;
  Time watch_tried_at_;
  std::optional<std::set<std::string>> again_;
  Time stored_listed_at_;                // What the last find was given.
  Time listed_at_;                       // The same, or later if a full listing has found nothing to commit since.
  std::optional<Time> full_listing_at_;  // When the last find began, if it listed everything.
};

}  // namespace freshet::connectors
