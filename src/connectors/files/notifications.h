#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "connectors/files/types.h"
#include "net/aws_json.h"

namespace freshet::connectors {

// An SQS queue of S3's notifications: direct, through SNS, or from EventBridge. They may come twice and in any
// order, so they only say which objects to look at.
class Notifications {
 public:
  explicit Notifications(const FileSource& source);

  // Whether the queue can be reached. It takes nothing from it.
  Result<void> check();
  // Whether messages may be received and deleted. It neither hides nor deletes any.
  Result<void> try_rights();

  // The paths in all messages that are not yet settled, with those that the queue has now.
  Result<std::set<std::string>> receive(Time now, const std::stop_token& stop);

  // Deletes the messages from the queue, but for those with a path in `open`.
  Result<void> settle(const std::set<std::string>& open);

  // How many messages of the last receive were not S3's notifications. They are left in the queue.
  [[nodiscard]] std::size_t foreign_messages() const { return foreign_ids_.size(); }

 private:
  struct Held {
    std::string receipt;
    std::vector<std::string> paths;
  };

  Result<void> find_url();
  Result<std::size_t> receive_some(std::size_t calls, Time now);

  std::shared_ptr<const net::AwsJsonClient> client_;
  std::string queue_;
  std::string url_;
  std::string root_;
  std::string bucket_;
  std::map<std::string, Held> held_;  // By message id.
  std::set<std::string> foreign_ids_;
};

}  // namespace freshet::connectors
