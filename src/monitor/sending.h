// What the senders of notifications and of metrics share.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "base/units.h"

namespace freshet::monitor {

// How sending to one place is going.
struct Sending {
  std::size_t waiting = 0;
  std::optional<Time> last_sent_at;
  std::string last_error;
};

// Sends one HTTP POST. Any status but a 2xx is a failure. Errors do not hold the URL, which may be a secret.
Result<void> post(const std::string& url, const std::map<std::string, std::string>& headers, const std::string& type,
                  std::string body, const std::string& ca_file = "");

}  // namespace freshet::monitor
