#include "monitor/history/task_cache.h"

#include <zlib.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/calendar.h"
#include "base/log.h"
#include "base/text.h"
#include "model/definition/location.h"

namespace freshet::monitor {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRestForEachFlow = 3ms;  // So that a large project spends little on writing the file.
constexpr const char* kHeader = "task_name,first_missing_minute,delay_seconds,greatest_delay_seconds,start_time\n";

std::string gzipped(std::string plain) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string whole_seconds(Duration duration) { return std::to_string(duration / 1s); }

}  // namespace

std::string TaskCache::row_of(const FlowFacts& flow, Time now) {
  const std::optional<Duration>& delay = flow.measure.delay;
  const Time complete_until = flow.past->complete_until.value_or(flow.past->first_seen);
  const Time missing = delay > 0s ? now - delay.value_or(0s) : complete_until;
  const Time started = flow.open_sync ? flow.open_sync->triggered_at : complete_until;
  return text("{},{},{},{},{}\n", sql_name(text("{} {}", flow.flow->name, flow.measure.id)),
              format_time(std::chrono::floor<std::chrono::minutes>(missing)),
              delay.transform(whole_seconds).value_or(""), whole_seconds(greatest_[flow.flow->name]),
              format_time(std::chrono::floor<std::chrono::seconds>(started)));
}

void TaskCache::update(const Facts& facts) {
  for (const auto& [name, flow] : facts.flows)
    greatest_[name] = std::max(greatest_[name], flow.measure.delay.value_or(0s));
  if (facts.now < next_ || background_job_.is_busy()) return;
  const std::string& lake = facts.project->lake.path;
  std::map<std::string, std::string> files;
  for (const auto& [name, flow] : facts.flows) {
    if (flow.measure.id.empty()) continue;
    files.try_emplace(text("{}/tasks-cache/{}.csv.gz", lake, flow.flow->cluster), kHeader).first->second +=
        row_of(flow, facts.now);
  }
  if (files.empty()) return;
  for (const auto& [path, content] : written_) files.try_emplace(path, kHeader);
  next_ = facts.now + std::max<Duration>(is_remote(lake) ? 30s : 5s, kRestForEachFlow * facts.flows.size());
  background_job_.start([this, files] {
    for (const auto& [path, content] : files) {
      if (written_[path] == content) continue;
      const auto put = store_.put(path, gzipped(content));
      if (put) written_[path] = content;
      if (!std::exchange(is_failing_, !put) && !put) log_warning("cannot write the task cache: " + put.error().message);
    }
  });
}

}  // namespace freshet::monitor
