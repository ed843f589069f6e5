#include "connectors/files/rights.h"

#include <algorithm>

#include "connectors/files/listing.h"
#include "connectors/files/notifications.h"
#include "model/definition/location.h"

namespace freshet::connectors {

Result<void> try_file_source_rights(const FileSource& source, Time now) {
  if (!is_remote(source.path)) return {};
  if (!source.queue.empty()) TRY(within(text("the queue {}", source.queue), Notifications(source).try_rights()));
  storage::Store& store = storage::store_for(source.connection);
  TRY_ASSIGN(const std::vector<ListedFile> files, list_files(source, store, now));
  if (files.empty()) return {};
  // The newest is the least likely to be archived.
  const auto newest =
      std::ranges::max_element(files, {}, [](const ListedFile& file) { return file.object.modified_nanos; });
  TRY_ASSIGN(const auto object, store.open(newest->object.path));
  TRY(object->read_text(0, 1));
  return {};
}

Result<void> try_file_target_rights(const Connection& connection, const std::string& folder) {
  if (!is_remote(folder)) return {};
  storage::Store& store = storage::store_for(connection);
  const std::string path = folder + "/.check";
  TRY(store.stat(path));
  return store.try_writing(path);
}

}  // namespace freshet::connectors
