#include "mirror_reader.h"

#include <roaring/roaring64.h>

#include "base/handle.h"
#include "base/json.h"
#include "base/text.h"
#include "table/delta/checkpoint.h"

namespace freshet::simulation {
namespace {

std::set<std::int64_t> read_vector(storage::Store& store, const std::string& location,
                                   const table::delta::DeletionVector& vector) {
  constexpr std::size_t kSizeAndMagic = 8;
  const std::string bytes = must(store.get(text("{}/{}", location, table::delta::vector_path(vector.file))))
                                .substr(vector.offset + kSizeAndMagic);
  const Handle<roaring64_bitmap_t, roaring64_bitmap_free> bitmap(
      roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  if (!bitmap) throw std::runtime_error("a deletion vector cannot be read");
  std::vector<std::uint64_t> positions(roaring64_bitmap_get_cardinality(bitmap.get()));
  roaring64_bitmap_to_uint64_array(bitmap.get(), positions.data());
  return {positions.begin(), positions.end()};
}

void replay(const std::string& actions, table::delta::State& state) {
  for (const std::string& line : split(trim(actions), '\n')) {
    const JsonView action = JsonView::parse(line);
    state.files.erase(action["remove"]["path"].words());
    if (action["txn"]["appId"].words().ends_with("snapshot-id"))
      state.header.snapshot_id = action["txn"]["version"].integer();
    if (action["add"].is_null()) continue;
    table::delta::File& file = state.files[action["add"]["path"].words()] = {};
    if (const JsonView vector = action["add"]["deletionVector"]; !vector.is_null())
      file.vector = {vector["pathOrInlineDv"].words(), vector["offset"].integer()};
  }
}

}  // namespace

std::string stem_of(const std::string& path) { return split(storage::file_name(path), '.')[0]; }

std::optional<DeltaVersion> read_delta(const World& world, storage::Store& store, const std::string& location) {
  std::int64_t checkpoint = -1;
  std::int64_t newest = -1;
  for (const auto& [path, object] : objects_under(world, location + "/_delta_log")) {
    const auto version = parse_number<std::int64_t>(stem_of(path));
    if (version) (path.ends_with(".json") ? newest : checkpoint) = *version;
  }
  if (newest < 0) return std::nullopt;
  const auto path_of = [&](std::int64_t version) { return text("{}/_delta_log/{:020}", location, version); };
  table::delta::State state;
  if (checkpoint >= 0) state = must(table::delta::read_checkpoint(store, path_of(checkpoint) + ".checkpoint.parquet"));
  for (std::int64_t version = checkpoint + 1; version <= newest; ++version)
    replay(must(store.get(path_of(version) + ".json")), state);

  DeltaVersion shown{state.header.snapshot_id};
  for (const auto& [path, file] : state.files) {
    auto& deleted = shown.files[text("{}/{}", location, path)];
    if (file.vector) deleted = read_vector(store, location, *file.vector);
  }
  return shown;
}

std::optional<std::set<std::string>> read_hudi(const World& world, const std::string& location) {
  if (!world.objects.contains(location + "/data/.hoodie/hoodie.properties")) return std::nullopt;
  std::set<std::string> instants;
  std::set<std::string> replaced;
  for (const auto& [path, object] : objects_under(world, location + "/data/.hoodie")) {
    if (!path.ends_with("commit")) continue;
    instants.insert(stem_of(path));
    if (path.ends_with(".replacecommit"))
      replaced.insert_range(JsonView::parse(*object.bytes)["partitionToReplaceFileIds"][""].texts());
  }
  std::set<std::string> shown;
  for (const auto& [path, object] : objects_under(world, location + "/data")) {
    if (!path.ends_with(".parquet") || instants.empty()) continue;
    const std::vector<std::string> parts = split(stem_of(path), '_');
    const std::string& instant = parts.back();
    if ((instants.contains(instant) || instant < *instants.begin()) && !replaced.contains(parts[0])) shown.insert(path);
  }
  return shown;
}

}  // namespace freshet::simulation
