#include "table/delta/log.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include "base/text.h"
#include "table/delta/checkpoint.h"

namespace freshet::table::delta {
namespace {

constexpr std::string_view kCommit = ".json";
constexpr std::string_view kCheckpoint = ".checkpoint.parquet";
constexpr std::string_view kLastCheckpoint = "/_last_checkpoint";
constexpr std::size_t kVersionDigits = 20;

// -1 for a file of another kind.
std::int64_t version_of(const storage::ObjectInfo& object, std::string_view ending) {
  const std::string name = storage::file_name(object.path);
  if (name.size() != kVersionDigits + ending.size() || !name.ends_with(ending)) return -1;
  return parse_number<std::int64_t>(name.substr(0, kVersionDigits)).value_or(-1);
}

std::int64_t newest(const std::vector<storage::ObjectInfo>& objects, std::string_view ending,
                    Time until = Time::max()) {
  std::int64_t version = -1;
  for (const storage::ObjectInfo& object : objects) {
    if (object.modified() <= until) version = std::max(version, version_of(object, ending));
  }
  return version;
}

// The names of the files that hold a version's deletion vectors.
std::set<std::string> vector_files(const State& state) {
  std::set<std::string> names;
  for (const auto& [path, file] : state.files) {
    if (file.vector) names.insert(storage::file_name(vector_path(file.vector->file)));
  }
  return names;
}

}  // namespace

std::string Log::path_of(std::int64_t version, std::string_view ending) const {
  return text("{}/{:020}{}", folder(), version, ending);
}

std::string Log::pointer_path() const { return text("{}{}", folder(), kLastCheckpoint); }

Result<std::vector<storage::ObjectInfo>> Log::list_vectors() const {
  return store_.list(text("{}/{}", location_, kVectorFolder), storage::list_all);
}

Result<Survey> Log::survey() const {
  TRY_ASSIGN(const auto objects, store_.list(folder(), storage::list_all));
  Survey survey{.checkpoint = newest(objects, kCheckpoint)};
  survey.version = std::max(survey.checkpoint, newest(objects, kCommit));
  survey.has_pointer = std::ranges::any_of(
      objects, [](const storage::ObjectInfo& object) { return object.path.ends_with(kLastCheckpoint); });
  // Spark needs the checkpoint's own commit too.
  const std::int64_t first = std::max<std::int64_t>(0, survey.checkpoint);
  const auto is_needed = [&](const storage::ObjectInfo& object) { return version_of(object, kCommit) >= first; };
  survey.has_gaps = std::ranges::count_if(objects, is_needed) < survey.version - first + 1;
  return survey;
}

Result<State> Log::read(const Survey& survey) const {
  TRY_ASSIGN(State state,
             survey.checkpoint < 0 ? State{} : read_checkpoint(store_, path_of(survey.checkpoint, kCheckpoint)));
  state.version = survey.version;
  const std::int64_t first = std::max(survey.checkpoint + 1, survey.has_gaps ? survey.version : 0);
  for (std::int64_t version = first; version <= state.version; ++version) {
    const std::string path = path_of(version, kCommit);
    TRY_ASSIGN(const std::string lines, store_.get(path));
    for (const std::string& action : split(trim(lines), '\n')) TRY(within(path, state.apply(action)));
  }
  return state;
}

Result<bool> Log::has_dangling_pointer(const Survey& survey) const {
  if (!survey.has_pointer) return false;
  TRY_ASSIGN(const std::string stored, store_.get(pointer_path()));
  const auto pointer = nlohmann::json::parse(stored, nullptr, /*allow_exceptions=*/false);
  if (!pointer.contains("version") || !pointer.at("version").is_number_integer()) return true;
  const auto version = pointer.at("version").get<std::int64_t>();
  TRY_ASSIGN(const auto checkpoint, store_.stat(path_of(version, kCheckpoint)));
  return !checkpoint.has_value();
}

Result<bool> Log::lacks_vectors_of(const State& state) const {
  std::set<std::string> needed = vector_files(state);
  if (needed.empty()) return false;
  TRY_ASSIGN(const auto vectors, list_vectors());
  for (const storage::ObjectInfo& object : vectors) needed.erase(storage::file_name(object.path));
  return !needed.empty();
}

Result<void> Log::erase() const {
  TRY_ASSIGN(auto objects, store_.list(folder(), storage::list_all));
  std::ranges::sort(objects, {}, &storage::ObjectInfo::path);
  store_.discard(pointer_path());
  for (const storage::ObjectInfo& object : objects) store_.discard(object.path);
  // A version that stayed would be read on top of the new ones.
  TRY_ASSIGN(const Survey rest, survey());
  if (rest == Survey{}) return {};
  return fail(Fault::transient, "some files of {} are gone, and the rest cannot be deleted to make it again", folder());
}

Result<void> Log::commit(std::int64_t version, const std::vector<std::string>& actions) const {
  return store_.put_new(path_of(version, kCommit), join(actions, "\n") + "\n");
}

Result<void> Log::checkpoint(std::int64_t version, std::vector<std::string> actions) const {
  const std::string pointer = text(R"({{"version":{},"size":{}}})", version, actions.size());
  TRY(write_checkpoint(store_, path_of(version, kCheckpoint), std::move(actions)));
  return store_.put(pointer_path(), pointer);
}

Result<void> Log::clean(Time since) const {
  TRY_ASSIGN(const auto objects, store_.list(folder(), storage::list_all));
  const std::int64_t first_kept = newest(objects, kCheckpoint, since);
  if (first_kept < 0) return {};
  const std::string checkpoint = path_of(first_kept, kCheckpoint);
  const Time made = std::ranges::find(objects, first_kept, [](const auto& object) {
                      return version_of(object, kCheckpoint);
                    })->modified();
  std::vector<std::string> past;
  for (const storage::ObjectInfo& object : objects) {
    // The checkpoint's own commit stays: Spark needs it.
    const std::int64_t version = std::max(version_of(object, kCommit), version_of(object, kCheckpoint));
    if (version >= 0 ? version < first_kept : object.path.ends_with(".tmp") && object.modified() < made)
      past.push_back(object.path);
  }
  store_.discard_all(past);

  // A later version names only the checkpoint's vectors, and those that were written after it.
  TRY_ASSIGN(const auto vectors, list_vectors());
  TRY_ASSIGN(const State state, vectors.empty() ? State{} : read_checkpoint(store_, checkpoint));
  const std::set<std::string> needed = vector_files(state);
  std::vector<std::string> unused;
  for (const storage::ObjectInfo& object : vectors) {
    if (object.modified() < made && !needed.contains(storage::file_name(object.path))) unused.push_back(object.path);
  }
  store_.discard_all(unused);
  return {};
}

}  // namespace freshet::table::delta
