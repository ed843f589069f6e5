#include "coordinator/report.h"

#include <utility>

#include "base/text.h"

namespace freshet::coordinator {

SyncReport& SyncReport::operator+=(const SyncReport& more) {
  counts += more.counts;
  commits += more.commits;
  done.append_range(more.done);
  warnings.insert_range(more.warnings);
  record_warnings.insert_range(more.record_warnings);
  return *this;
}

std::string describe(const Counts& counts) {
  std::vector<std::string> parts{text("{} written", with_commas(counts.written))};
  if (counts.rows != counts.written || counts.removed > 0) parts[0] += " as " + counted(counts.rows, "row");
  if (counts.removed > 0) parts[0] += text(" in place of {}", with_commas(counts.removed));
  if (counts.stale > 0) parts[0] += text(" ({} too old to apply)", with_commas(counts.stale));
  if (counts.late > 0) parts[0] += text(" ({} too late to count)", with_commas(counts.late));
  for (const auto& [count, word] : {std::pair(counts.quarantined, "quarantined"),
                                    std::pair(counts.filtered, "filtered"), std::pair(counts.skipped, "skipped")}) {
    if (count > 0) parts.push_back(text("{} {}", with_commas(count), word));
  }
  for (const auto& [check, count] : counts.failed_checks) {
    if (count > 0) parts.push_back(text("{} failed '{}'", with_commas(count), check));
  }
  for (const auto& [name, count] : counts.unmatched) {
    if (count > 0) parts.push_back(text("{} without a match in '{}'", with_commas(count), name));
  }
  return text("{} read: {}", counted(counts.read, "record"), join(parts, ", "));
}

}  // namespace freshet::coordinator
