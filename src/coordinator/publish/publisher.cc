#include "coordinator/publish/publisher.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "coordinator/publish/catalog_entry.h"
#include "coordinator/services/rewrite_files.h"
#include "coordinator/services/serviced_table.h"
#include "table/directory.h"
#include "table/hudi/schema.h"
#include "table/mirror.h"

namespace freshet::coordinator {
namespace {

// What has succeeded is looked at again this often, in case someone else has changed it.
constexpr std::chrono::minutes kRecheck{10};
constexpr Duration kFirstRest{1000};
constexpr std::chrono::minutes kLongestRest{5};

std::string mirror_name(TableFormat format) {
  return text("the {} mirror", format == TableFormat::delta ? "Delta" : "Hudi");
}

table::MirrorJob mirror_job(const FlowWork& work, const MainTable& table) {
  return {
      table.lake().store, table.name(), table.metadata(), table.lake().clock.now(), work.flow.maintenance.reader_grace,
      work.next_instant};
}

// Writes those files again as they are, for a mirror that cannot show them.
Result<void> rewrite_for_mirror(const FlowWork& work, MainTable& main, const std::vector<LiveFile>& files) {
  const ServicedTable serviced{work, main, main};
  TRY_ASSIGN(Batch batch, serviced.rewrite(serviced.rewrite_request("compaction"), group_singly(files)));
  TRY(serviced.commit_rewrite(batch));
  serviced.report(text("wrote {} again, for a mirror", counted(std::ssize(files), "file")));
  return {};
}

}  // namespace

// For the usual commit, which each mirror can show as it is. A mirror that cannot, or that fails, is left for the
// caller.
void Publisher::catch_up_mirrors_together(const FlowWork& work, const MainTable& table) {
  const std::string& location = table.metadata().metadata_location;
  std::vector<std::pair<table::Mirror*, Attempts*>> behind;
  for (const TableFormat format : work.flow.mirrors) {
    Attempts& attempts = attempts_[mirror_name(format)];
    if (attempts.failure.empty() && attempts.published != location) behind.emplace_back(&mirror_of(format), &attempts);
  }
  if (behind.size() < 2 || !table.lake().store.is_slow(location)) return;
  const table::MirrorJob job = mirror_job(work, table);
  std::ignore = run_together(behind.size(), [&](std::size_t index) {
    const auto unfit = behind[index].first->catch_up(job);
    if (unfit && unfit->empty()) *behind[index].second = {location, job.now + kRecheck};
    return Result<void>();
  });
}

table::Mirror& Publisher::mirror_of(TableFormat format) {
  std::unique_ptr<table::Mirror>& mirror = mirrors_[format];
  if (!mirror) mirror = format == TableFormat::delta ? table::make_delta_mirror() : table::make_hudi_mirror();
  return *mirror;
}

bool Publisher::catch_up_mirrors(const FlowWork& work, MainTable& table) {
  if (!table.metadata().exists()) return true;
  catch_up_mirrors_together(work, table);
  // Files that are written again for one mirror put the other behind, so there is a round for each.
  bool are_current = true;
  for (std::size_t round = 0; round < work.flow.mirrors.size(); ++round) {
    are_current = true;
    for (const TableFormat format : work.flow.mirrors | std::views::reverse) {
      are_current &=
          attempt(mirror_name(format), table, work.report, [&] { return catch_up_mirror(work, table, format); });
    }
  }
  return are_current;
}

void Publisher::publish(const FlowWork& work, MainTable& table) {
  if (!table.metadata().exists()) return;
  catch_up_mirrors(work, table);
  if (work.flow.mirrors.contains(TableFormat::hudi)) {
    std::vector<std::string> warnings;
    table::hudi::readable_part(table.metadata().schema, warnings);
    work.report.warnings.insert_range(warnings);
  }
  for (const std::string& name : work.flow.publish_to) {
    attempt(text("the catalog '{}'", name), table, work.report, [&] { return publish_in(name, work.flow, table); });
  }
  std::erase_if(diverged_, [&](const std::string& name) { return !std::ranges::contains(work.flow.publish_to, name); });
  work.report.diverged = diverged_;
}

Result<void> Publisher::publish_in(const std::string& catalog, const Flow& flow, const MainTable& table) {
  table::Directory& directory = *table.lake().directories.at(catalog);
  const TableName& name = table.name();
  TRY_ASSIGN(const auto foreign_commit, update_entry(table.lake().store, directory, catalog, name, table.metadata()));
  if (foreign_commit) {
    diverged_.insert(catalog);
    return invalid(
        "another writer has committed to its {} ({}), and the table of record lacks that; to publish again, drop it "
        "there without purging",
        name.full(), *foreign_commit);
  }
  diverged_.erase(catalog);
  for (const TableFormat format : flow.mirrors) TRY(directory.put_mirror(name.in(format), format, table.metadata()));
  return {};
}

bool Publisher::is_resting(Time now) const {
  return std::ranges::all_of(attempts_ | std::views::values,
                             [&](const Attempts& attempts) { return attempts.failure.empty() && now < attempts.next; });
}

bool Publisher::attempt(const std::string& destination, const MainTable& table, SyncReport& report,
                        const std::function<Result<void>()>& publish_there) {
  const Clock& clock = table.lake().clock;
  Attempts& attempts = attempts_[destination];
  const bool has_changed = attempts.failure.empty() && attempts.published != table.metadata().metadata_location;
  if (has_changed || clock.now() >= attempts.next) {
    const Time began = clock.now();
    const auto done = publish_there();
    const Time now = clock.now();
    report.warnings.erase(attempts.failure);
    if (done) {
      attempts = {table.metadata().metadata_location, now + kRecheck};
    } else {
      // A destination that hangs before it fails gets no more than a tenth of the flow's time.
      const Duration rest =
          std::clamp<Duration>(std::max(2 * attempts.rest, 10 * (now - began)), kFirstRest, kLongestRest);
      attempts = {"", now + rest, rest, text("{} is behind: {}", destination, done.error().message)};
    }
  }
  if (!attempts.failure.empty()) report.warnings.insert(attempts.failure);
  return attempts.failure.empty();
}

Result<void> Publisher::catch_up_mirror(const FlowWork& work, MainTable& table, TableFormat format) {
  table::Mirror& mirror = mirror_of(format);
  const table::MirrorJob job = mirror_job(work, table);
  TRY_ASSIGN(auto unfit, mirror.catch_up(job));
  if (unfit.empty()) return {};
  TRY(rewrite_for_mirror(work, table, unfit));
  TRY_ASSIGN(unfit, mirror.catch_up(job));
  return unfit.empty() ? Result<void>() : fail(Fault::internal, "it cannot show {}", unfit.front().data.path);
}

}  // namespace freshet::coordinator
