#include "table/mirror.h"
#include <algorithm>
#include "table/hudi/schema.h"
#include "table/hudi/timeline.h"
#include "table/layout.h"
#include "table/live_files.h"
#include "table/name_check.h"

namespace freshet::table {

namespace hudi {
namespace {

constexpr std::size_t kMostCommits = 30;
constexpr std::size_t kCommitsAfterTrim = 10;

class HudiMirror final : public Mirror {
 public:
  Result<std::vector<LiveFile>> catch_up(const MirrorJob& job) override {
    // Readers list the folder, so only a listing tells what they would see: a killed task's files, for one.
    const std::string folder = data_folder(job.table.location);
    TRY_ASSIGN(const auto listed, job.store.list(folder, storage::list_all));
    TRY(timeline_.refresh(job.store, folder, listed));
    const auto is_later = [&](const auto& entry) {
      return entry.second.last_sequence_number > job.table.last_sequence_number;
    };
    if (std::ranges::any_of(timeline_.commits(), is_later)) return mirror_is_ahead(folder + "/.hoodie");

    TRY_ASSIGN(const LiveFiles live, live_files(job.store, job.table.current_snapshot()));
    TRY_ASSIGN(auto unfit, unfit_among(job, live));
    if (!unfit.empty()) return unfit;
    TRY(commit(job, live, listed));
    TRY(timeline_.open_to_readers(job.store, job.name));
    return {};
  }

 private:
  Result<std::vector<LiveFile>> unfit_among(const MirrorJob& job, const LiveFiles& live) {
    names_.follow(job.table);
    const std::set<std::string> replaced = timeline_.replaced();
    std::vector<LiveFile> unfit;
    for (const LiveFile& file : live.files) {
      const auto name = path_within(data_folder(job.table.location), file.data.path).and_then(FileName::parse);
      TRY_ASSIGN(const bool passes, names_.passes(job.store, file.data));
      if (!name || !passes || !file.deletes.empty() || replaced.contains(name->id)) unfit.push_back(file);
    }
    return unfit;
  }

  Result<void> commit(const MirrorJob& job, const LiveFiles& live, const std::vector<storage::ObjectInfo>& listed) {
    const auto& commits = timeline_.commits();
    std::set<std::string> live_ids;
    std::map<std::string, std::vector<const DataFile*>> added;
    for (const LiveFile& file : live.files) {
      const FileName name = *FileName::parse(storage::file_name(file.data.path));
      live_ids.insert(name.id);
      if (!timeline_.admits(name.instant)) added[name.instant].push_back(&file.data);
    }

    const bool trims = commits.size() + added.size() > kMostCommits;
    Commit next{.schema = avro_schema(job.table.schema), .last_sequence_number = job.table.last_sequence_number};
    std::set<std::string> dead;
    const std::set<std::string> replaced = timeline_.replaced();
    for (const storage::ObjectInfo& object : listed) {
      const auto name = FileName::parse(storage::file_name(object.path));
      if (!name || live_ids.contains(name->id)) continue;
      dead.insert(name->id);
      if ((timeline_.admits(name->instant) || added.contains(name->instant)) && !replaced.contains(name->id))
        next.replaced.insert(name->id);
    }

    // The first of these commits replaces all the files that leave. So between the commits a reader may miss a row, but
    // never sees one twice.
    for (const auto& [instant, files] : added) {
      TRY(timeline_.complete(job.store, instant, next, files));
      next.replaced.clear();
    }
    if (trims) next.replaced = std::move(dead);
    if (commits.empty() || !next.replaced.empty() || commits.rbegin()->second.schema != next.schema) {
      const std::string instant = job.next_instant();
      if (!commits.empty() && instant <= commits.rbegin()->first)
        return fail(Fault::transient, "its last commit is later than this machine's clock");
      TRY(timeline_.complete(job.store, instant, std::move(next), {}));
    }
    if (trims) timeline_.trim(job.store, kCommitsAfterTrim);
    return {};
  }

  Timeline timeline_;
  NameCheck names_;
};

}  // namespace
}  // namespace hudi

std::unique_ptr<Mirror> make_hudi_mirror() { return std::make_unique<hudi::HudiMirror>(); }

}  // namespace freshet::table
