#include "connectors/files/notifications.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "base/json.h"
#include "base/text.h"
#include "base/together.h"
#include "connectors/aws_clients.h"
#include "model/definition/location.h"
#include "net/http.h"

namespace freshet::connectors {
namespace {

using nlohmann::json;

constexpr std::size_t kMostPerSync = 10'000;
constexpr std::size_t kMostPerCall = 10;  // SQS's limit.
// Short, so that what a killed coordinator held comes back soon. A message that comes back too early is harmless.
constexpr int kHiddenSeconds = 30;

// The keys of that bucket's objects in a message; nothing if it is not a notification.
std::optional<std::vector<std::string>> keys_in(const std::string& body, const std::string& bucket) {
  json event = json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (text_at(event, "/Type") == "Notification") event = json::parse(text_at(event, "/Message"), nullptr, false);
  std::vector<std::string> keys;
  if (event.contains("Records") && event.at("Records").is_array()) {
    for (const json& record : event.at("Records")) {
      if (text_at(record, "/s3/bucket/name") == bucket)
        keys.push_back(net::form_unescape(text_at(record, "/s3/object/key")));
    }
  } else if (text_at(event, "/source") == "aws.s3") {
    // The key may or may not be escaped, so both spellings are tried. The wrong one costs only a request.
    const std::string key = text_at(event, "/detail/object/key");
    if (text_at(event, "/detail/bucket/name") == bucket) keys = {key, net::form_unescape(key)};
  } else if (text_at(event, "/Event") != "s3:TestEvent") {
    return std::nullopt;
  }
  return keys;
}

}  // namespace

Notifications::Notifications(const FileSource& source)
    : client_(shared_aws_client(source.connection, net::kSqs)),
      queue_(source.queue),
      root_(Location::parse(source.path).root),
      bucket_(Location::parse(source.path).bucket) {}

Result<void> Notifications::find_url() {
  if (queue_.contains("://")) url_ = queue_;
  if (!url_.empty()) return {};
  TRY_ASSIGN(const json found, client_->call("GetQueueUrl", {{"QueueName", queue_}}));
  url_ = text_at(found, "/QueueUrl");
  return {};
}

Result<void> Notifications::check() {
  TRY(find_url());
  TRY(client_->call("GetQueueAttributes", {{"QueueUrl", url_}, {"AttributeNames", {"QueueArn"}}}));
  return {};
}

// The message that is received stays visible, and the receipt is made up. SQS checks the rights before the receipt.
Result<void> Notifications::try_rights() {
  TRY(find_url());
  TRY(client_->call("ReceiveMessage", {{"QueueUrl", url_}, {"VisibilityTimeout", 0}, {"WaitTimeSeconds", 0}}));
  const json entry{{"Id", "0"}, {"ReceiptHandle", "check"}};
  const auto deleted = client_->call("DeleteMessageBatch", {{"QueueUrl", url_}, {"Entries", json::array({entry})}});
  if (!deleted && !net::is_aws_error(deleted.error(), "ReceiptHandleIsInvalid")) TRY(deleted);
  return {};
}

Result<std::set<std::string>> Notifications::receive(Time now, const std::stop_token& stop) {
  TRY(find_url());
  foreign_ids_.clear();
  const std::size_t limit = held_.size() + kMostPerSync;
  // An idle queue costs one call. One that is full is asked by more and more calls at once.
  for (std::size_t calls = 1; calls > 0 && held_.size() + foreign_ids_.size() < limit && !stop.stop_requested();) {
    TRY_ASSIGN(const std::size_t received, receive_some(calls, now));
    calls = received == 0 ? 0 : std::clamp<std::size_t>(2 * received / kMostPerCall, 1, kMostTogether);
  }
  std::set<std::string> paths;
  for (const auto& [id, message] : held_) paths.insert_range(message.paths);
  return paths;
}

// Counts only the messages that are new, and were sent by `now`. Without a wait, SQS asks only some of its servers, and
// an empty answer would mean nothing.
Result<std::size_t> Notifications::receive_some(std::size_t calls, Time now) {
  const json request{{"QueueUrl", url_},
                     {"MaxNumberOfMessages", kMostPerCall},
                     {"WaitTimeSeconds", 1},
                     {"VisibilityTimeout", kHiddenSeconds},
                     {"MessageSystemAttributeNames", {"SentTimestamp"}}};
  std::vector<std::vector<json>> answers(calls);
  TRY(run_together(calls, [&](std::size_t index) -> Result<void> {
    TRY_ASSIGN(const json answer, client_->call("ReceiveMessage", request));
    for (const json& message : answer.value("Messages", json::array())) answers[index].push_back(message);
    return {};
  }));
  std::size_t received = 0;
  for (const json& message : answers | std::views::join) {
    const std::string id = text_at(message, "/MessageId");
    const Time sent(Duration(parse_number<std::int64_t>(text_at(message, "/Attributes/SentTimestamp")).value_or(0)));
    if (sent <= now && !held_.contains(id) && !foreign_ids_.contains(id)) ++received;
    if (auto keys = keys_in(text_at(message, "/Body"), bucket_)) {
      for (std::string& key : *keys) key = text("{}/{}", root_, key);
      held_[id] = {text_at(message, "/ReceiptHandle"), *std::move(keys)};
    } else {
      foreign_ids_.insert(id);
    }
  }
  return received;
}

Result<void> Notifications::settle(const std::set<std::string>& open) {
  std::vector<json> entries;
  std::erase_if(held_, [&](const auto& each) {
    if (std::ranges::any_of(each.second.paths, [&](const std::string& path) { return open.contains(path); }))
      return false;
    entries.push_back({{"Id", std::to_string(entries.size())}, {"ReceiptHandle", each.second.receipt}});
    return true;
  });
  const auto batches = entries | std::views::chunk(kMostPerCall);
  return run_together(batches.size(), [&](std::size_t index) -> Result<void> {
    const auto some = batches[static_cast<std::ptrdiff_t>(index)];
    TRY(client_->call("DeleteMessageBatch", {{"QueueUrl", url_}, {"Entries", std::vector(some.begin(), some.end())}}));
    return {};
  });
}

}  // namespace freshet::connectors
