#include "worker/upsert/deleted_keys.h"

#include "table/layout.h"

namespace freshet::worker {

DeletedKeyStore::DeletedKeyStore(storage::Store& store, KeyCache& cache, const MergeRequest& request)
    : cache_(cache),
      side_folder_(request.table.side_folder),
      now_(request.stream_time),
      since_(now_ - request.merging.remember),
      is_first_share_(request.share == 0),
      segments_(request.state.deleted),
      name_(new_key_file_name("deleted")),
      added_(store, table::side_file_path(side_folder_, name_)) {
  std::erase_if(segments_, [&](const DeletedKeys& segment) { return segment.newest < since_; });
}

Result<void> DeletedKeyStore::find(std::span<const HashedKey> wanted, HashRange range, const KeyFile::Found& found) {
  for (const DeletedKeys& segment : segments_) {
    TRY_ASSIGN(const KeyFile file, open(segment));
    TRY(file.find(wanted, range, [&](std::size_t index, const KeyEntry& entry) {
      return is_remembered(entry) ? found(index, entry) : Result<void>();
    }));
  }
  return {};
}

Result<void> DeletedKeyStore::add(std::string_view key, std::string_view order) {
  return added_.add({key, order, now_.time_since_epoch().count()});
}

Result<std::vector<DeletedKeys>> DeletedKeyStore::finish() {
  if (!is_first_share_) segments_.clear();
  if (added_.entries() == 0) return segments_;
  for (; !segments_.empty() && segments_.back().entries < 2 * added_.entries(); segments_.pop_back()) {
    TRY_ASSIGN(const KeyFile file, open(segments_.back()));
    TRY(file.scan({},
                  [&](const KeyEntry& entry) { return is_remembered(entry) ? added_.add(entry) : Result<void>(); }));
  }
  TRY(added_.finish());
  segments_.push_back({name_, added_.entries(), now_});
  return segments_;
}

Result<KeyFile> DeletedKeyStore::open(const DeletedKeys& segment) {
  return cache_.copy_of(table::side_file_path(side_folder_, segment.name));
}

}  // namespace freshet::worker
