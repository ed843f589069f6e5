#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace freshet::net {

// Sends the lines to "host:port", joined by newlines into datagrams that fit an Ethernet frame.
Result<void> send_lines(const std::string& address, const std::vector<std::string>& lines);

}  // namespace freshet::net
