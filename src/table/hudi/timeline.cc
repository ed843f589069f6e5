#include "table/hudi/timeline.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include "base/crc32.h"
#include "base/text.h"

namespace freshet::table::hudi {
namespace {

using nlohmann::json;

constexpr std::size_t kInstantDigits = 17;
constexpr const char* kPropertiesFile = "/.hoodie/hoodie.properties";
constexpr const char* kPartitionFile = "/.hoodie_partition_metadata";
constexpr const char* kSequenceKey = "freshet.v1.sequence-number";

Result<Commit> read_commit(const std::string& stored) try {
  const json written = json::parse(stored);
  const json& extra = written.at("extraMetadata");
  return Commit{written.value("/partitionToReplaceFileIds/"_json_pointer, std::set<std::string>{}),
                extra.at("schema").get<std::string>(),
                parse_number<std::int64_t>(extra.at(kSequenceKey).get<std::string>()).value_or(-1)};
} catch (const json::exception&) {
  return invalid("Freshet did not write this commit; delete its folder to have the mirror made again");
}

json write_statistics(const DataFile& file) {
  const std::string name = storage::file_name(file.path);
  return {{"fileId", FileName::parse(name)->id},
          {"path", name},
          {"partitionPath", ""},
          {"prevCommit", "null"},
          {"numWrites", file.records},
          {"numInserts", file.records},
          {"numDeletes", 0},
          {"numUpdateWrites", 0},
          {"totalWriteErrors", 0},
          {"totalWriteBytes", file.size},
          {"fileSizeInBytes", file.size}};
}

}  // namespace

std::optional<FileName> FileName::parse(const std::string& name) {
  const std::vector<std::string> parts = split(name, '_');
  if (parts.size() != 3 || name.contains('/') || parts[2].find('.') != kInstantDigits || !name.ends_with(".parquet"))
    return std::nullopt;
  return FileName{parts[0], parts[2].substr(0, kInstantDigits)};
}

std::string Timeline::path_of(const std::string& instant, const Commit& commit) const {
  return text("{}/.hoodie/{}.{}commit", folder_, instant, commit.replaced.empty() ? "" : "replace");
}

Result<void> Timeline::refresh(storage::Store& store, const std::string& folder,
                               const std::vector<storage::ObjectInfo>& listed) {
  folder_ = folder;
  const auto is_listed = [&](std::string_view ending) {
    return std::ranges::any_of(listed,
                               [&](const storage::ObjectInfo& object) { return object.path.ends_with(ending); });
  };
  // Another engine's orphan removal may have deleted either.
  is_open_ = is_listed(kPropertiesFile) && is_listed(kPartitionFile);
  auto known = std::exchange(commits_, {});
  for (const storage::ObjectInfo& object : listed) {
    if (!object.path.ends_with(".commit") && !object.path.ends_with(".replacecommit")) continue;
    const std::string instant = split(storage::file_name(object.path), '.').front();
    if (commits_.insert(known.extract(instant)).inserted) continue;
    TRY_ASSIGN(commits_[instant], within(object.path, store.get(object.path).and_then(read_commit)));
  }
  return {};
}

bool Timeline::admits(const std::string& instant) const {
  return commits_.empty() || instant < commits_.begin()->first || commits_.contains(instant);
}

std::set<std::string> Timeline::replaced() const {
  std::set<std::string> ids;
  for (const auto& [instant, commit] : commits_) ids.insert_range(commit.replaced);
  return ids;
}

Result<void> Timeline::complete(storage::Store& store, const std::string& instant, Commit commit,
                                const std::vector<const DataFile*>& added) {
  // With the operation CLUSTER, Spark fails or finds no rows.
  json written{
      {"partitionToWriteStats", json::object()},
      {"compacted", false},
      {"extraMetadata", {{"schema", commit.schema}, {kSequenceKey, std::to_string(commit.last_sequence_number)}}},
      {"operationType", commit.replaced.empty() ? "INSERT" : "INSERT_OVERWRITE"}};
  for (const DataFile* file : added) written["partitionToWriteStats"][""].push_back(write_statistics(*file));
  if (!commit.replaced.empty()) written["partitionToReplaceFileIds"][""] = commit.replaced;
  TRY(store.put_new(path_of(instant, commit), written.dump()));
  commits_[instant] = std::move(commit);
  return {};
}

Result<void> Timeline::open_to_readers(storage::Store& store, const TableName& name) {
  if (is_open_) return {};
  TRY(store.put(folder_ + kPartitionFile, text("commitTime={}\npartitionDepth=0\n", commits_.begin()->first)));
  const std::string full = name.full();
  return store.put(folder_ + kPropertiesFile,
                   text("hoodie.database.name={}\n"
                        "hoodie.table.name={}\n"
                        "hoodie.table.checksum={}\n"
                        "hoodie.table.type=COPY_ON_WRITE\n"
                        "hoodie.table.version=6\n"
                        "hoodie.table.base.file.format=PARQUET\n"
                        "hoodie.table.keygenerator.class=org.apache.hudi.keygen.NonpartitionedKeyGenerator\n"
                        "hoodie.table.timeline.timezone=UTC\n"
                        "hoodie.timeline.layout.version=1\n"
                        "hoodie.archivelog.folder=archived\n"
                        "hoodie.populate.meta.fields=false\n",
                        name.space, name.name, crc32_of(full)));
}

void Timeline::trim(storage::Store& store, std::size_t kept) {
  while (commits_.size() > kept) {
    const std::string path = path_of(commits_.begin()->first, commits_.begin()->second);
    store.discard(path);
    // If it stayed while later ones went, their files would be hidden.
    if (store.stat(path).value_or(storage::ObjectInfo{})) return;
    commits_.erase(commits_.begin());
  }
}

}  // namespace freshet::table::hudi
