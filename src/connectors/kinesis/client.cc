#include "connectors/kinesis/client.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/ids.h"
#include "base/json.h"
#include "connectors/aws_clients.h"

namespace freshet::connectors {
namespace {

using nlohmann::json;

// GetRecords' reference: a shard takes five reads and gives 2 MiB in a second, and after a larger page it refuses calls
// until that has been made up for.
constexpr Duration kBetweenReads{200};
constexpr std::int64_t kMostRecordsPerCall = 10'000;
constexpr Duration kLongestWait{5000};
constexpr int kThrottledAttempts = 20;
constexpr int kMostExpiries = 5;

Time time_of(const json& seconds) { return Time(Duration(std::llround(seconds.get<double>() * 1000))); }

std::string text_or_none(const json& object, const char* name) {
  return object.contains(name) && object.at(name).is_string() ? object.at(name).get<std::string>() : "";
}

bool is_throttled(const Error& error) {
  return net::is_aws_error(error, "ProvisionedThroughputExceeded") || net::is_aws_error(error, "LimitExceeded") ||
         net::is_aws_error(error, "KMSThrottling");
}

}  // namespace

KinesisClient::KinesisClient(std::string stream, const Connection& connection)
    : stream_(std::move(stream)), client_(shared_aws_client(connection, net::kKinesis)) {}

json KinesisClient::naming_the_stream() const {
  return {{stream_.starts_with("arn:") ? "StreamARN" : "StreamName", stream_}};
}

Result<json> KinesisClient::call(std::string_view action, const json& request, const std::stop_token& stop) const {
  TRY_ASSIGN(const std::string answer, call_for_text(action, request, stop));
  return json::parse(answer);
}

Result<std::string> KinesisClient::call_for_text(std::string_view action, const json& request,
                                                 const std::stop_token& stop) const {
  Duration wait = kBetweenReads;
  for (int attempt = 1;; ++attempt, wait = std::min(2 * wait, kLongestWait)) {
    auto answer = client_->call_for_text(action, request);
    if (answer || !is_throttled(answer.error()) || attempt == kThrottledAttempts) return answer;
    // At random, so that readers of one shard do not keep colliding.
    if (!system_clock().sleep((wait / 2) + Duration(random_id() % (wait.count() / 2)), stop)) return cancelled();
  }
}

template <class T>
Result<T> KinesisClient::about_the_stream(const auto& ask) const try {
  return within<T>(text("the stream '{}'", stream_), ask());
} catch (const json::exception& error) {
  return fail(Fault::transient, "the stream '{}': the answer is not Kinesis's: {}", stream_, error.what());
}

Result<KinesisClient::Summary> KinesisClient::describe(const std::stop_token& stop) const {
  return about_the_stream<Summary>([&]() -> Result<Summary> {
    TRY_ASSIGN(const json answer, call("DescribeStreamSummary", naming_the_stream(), stop));
    const json& summary = answer.at("StreamDescriptionSummary");
    return Summary{time_of(summary.at("StreamCreationTimestamp")),
                   std::chrono::hours(summary.at("RetentionPeriodHours").get<int>())};
  });
}

Result<std::vector<KinesisClient::Shard>> KinesisClient::shards(const std::stop_token& stop) const {
  return about_the_stream<std::vector<Shard>>([&]() -> Result<std::vector<Shard>> {
    std::vector<Shard> shards;
    for (json request = naming_the_stream();;) {
      TRY_ASSIGN(const json page, call("ListShards", request, stop));
      for (const json& shard : page.at("Shards")) {
        shards.push_back({shard.at("ShardId").get<std::string>(),
                          {text_or_none(shard, "ParentShardId"), text_or_none(shard, "AdjacentParentShardId")},
                          !text_or_none(shard.at("SequenceNumberRange"), "EndingSequenceNumber").empty()});
      }
      if (text_or_none(page, "NextToken").empty()) return shards;
      request = {{"NextToken", page.at("NextToken")}};  // It must come without the stream's name.
    }
  });
}

Result<std::optional<ShardCursor::Record>> ShardCursor::next(const std::stop_token& stop) {
  for (bool behind = true; fetched_.empty() && behind && !closed_;) {
    if (stop.stop_requested()) return cancelled();
    TRY_ASSIGN(behind, client_.about_the_stream<bool>([&] { return within(shard_, fetch(stop)); }));
  }
  if (fetched_.empty()) return std::nullopt;
  Record record = std::move(fetched_.front());
  fetched_.pop_front();
  return record;
}

Result<void> ShardCursor::open(const std::stop_token& stop) {
  json request = client_.naming_the_stream();
  request.update({{"ShardId", shard_}, {"ShardIteratorType", "TRIM_HORIZON"}});
  if (!from_.sequence.empty()) {
    request.update({{"ShardIteratorType", from_.after ? "AFTER_SEQUENCE_NUMBER" : "AT_SEQUENCE_NUMBER"},
                    {"StartingSequenceNumber", from_.sequence}});
  } else if (from_.time) {
    request.update({{"ShardIteratorType", "AT_TIMESTAMP"}, {"Timestamp", in_seconds(from_.time->time_since_epoch())}});
  }
  TRY_ASSIGN(const json answer, client_.call("GetShardIterator", request, stop));
  iterator_ = text_or_none(answer, "ShardIterator");
  closed_ = iterator_.empty();
  return {};
}

// Whether there may be more at once. A page without records says nothing: only MillisBehindLatest does.
Result<bool> ShardCursor::fetch(const std::stop_token& stop) {
  if (iterator_.empty()) TRY(open(stop));
  if (closed_) return false;
  const auto wait = std::chrono::ceil<Duration>(next_call_ - std::chrono::steady_clock::now());
  if (wait > Duration::zero() && !system_clock().sleep(wait, stop)) return cancelled();
  next_call_ = std::chrono::steady_clock::now() + kBetweenReads;
  json request = {{"ShardIterator", std::exchange(iterator_, {})}, {"Limit", records_per_call_}};
  if (client_.stream_.starts_with("arn:")) request["StreamARN"] = client_.stream_;
  auto page = client_.call_for_text("GetRecords", request, stop).and_then(parse_records_page);
  if (!page && net::is_aws_error(page.error(), "ExpiredIterator") && ++expiries_ <= kMostExpiries) return true;
  if (!page) return std::unexpected(page.error());
  expiries_ = 0;
  Bytes size = 0;
  for (Record& record : page->records) {
    record.id.size = std::ssize(record.data);
    size += record.id.size;
    fetched_.push_back(std::move(record));
  }
  if (!fetched_.empty()) from_ = {fetched_.back().id.sequence, /*after=*/true};
  if (size > 0) pace(size);
  iterator_ = std::move(page->next_iterator);
  closed_ = iterator_.empty();
  return page->is_behind;
}

// Waiting for the shard costs less than being throttled by it, whose back-off waits too long. The wait counts
// from the answer, as the call may have been throttled and sent again.
void ShardCursor::pace(Bytes size) {
  next_call_ = std::max(next_call_, std::chrono::steady_clock::now() + Duration(size * 1000 / kShardBytesPerSecond));
  records_per_call_ =
      std::clamp<std::int64_t>(std::ssize(fetched_) * kShardBytesPerSecond / size, 1, kMostRecordsPerCall);
}

}  // namespace freshet::connectors
