#include "cluster/recovery.h"

#include <algorithm>

namespace freshet::cluster {
namespace {

using Cause = Death::Cause;

constexpr int kMostLosses = 10;
constexpr int kSmallBatch = 512;
constexpr int kSmallestBatch = 16;

std::unexpected<Error> give_up(std::span<const Death> deaths) {
  const Death& last = deaths.back();
  if (last.cause != Cause::memory) {
    return fail(Fault::transient, "a task's worker died {} times ({})", deaths.size(), last.how);
  }
  return fail(Fault::exhausted, "a task ran out of memory {} times ({}); raise the cluster's `unit_memory`",
              deaths.size(), last.how);
}

std::unexpected<Error> blame_record(const Death& death) {
  const char* limit = death.cause == Cause::memory ? "raise `unit_memory`, or " : "";
  if (death.cause == Cause::hung) limit = "raise `hung_after`, or ";
  return invalid(
      "{}: this record ends every worker that takes it ({}); {}leave it out with a `filter` as the first step",
      death.position, death.how, limit);
}

}  // namespace

// An ingest task that keeps ending its workers runs in smaller batches, and at last record by record, so that the
// failure can name the record at fault.
Result<TaskRequest> next_attempt(TaskRequest request, std::span<const Death> deaths) {
  const Death& last = deaths.back();
  // A machine that goes away says nothing about the task.
  const auto losses = std::ranges::count(deaths, Cause::place_lost, &Death::cause);
  if (last.cause == Cause::place_lost) return losses < kMostLosses ? Result<TaskRequest>(request) : give_up(deaths);

  const auto own_deaths = std::ssize(deaths) - losses;
  const bool lacks_memory = last.cause == Cause::memory;
  auto* ingest = std::get_if<IngestRequest>(&request);
  if (ingest == nullptr) return own_deaths < (lacks_memory ? 2 : 3) ? Result<TaskRequest>(request) : give_up(deaths);

  if (ingest->careful_from) return last.position.empty() ? give_up(deaths) : blame_record(last);
  if (!ingest->batch_records) {
    if (lacks_memory || own_deaths > 1) ingest->batch_records = kSmallBatch;
  } else if (lacks_memory && ingest->batch_records > kSmallestBatch) {
    ingest->batch_records = kSmallestBatch;
  } else {
    ingest->careful_from = last.records;
  }
  return request;
}

}  // namespace freshet::cluster
