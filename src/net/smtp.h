#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/units.h"

namespace freshet::net {

struct Mail {
  std::string server;  // smtp:// or smtps://.
  std::string username;
  std::string password;
  std::string ca_file;
  std::string from;
  std::vector<std::string> to;
  Time date;
  std::string subject;
  std::string body;
};

// Tries once. A password is sent only over TLS.
Result<void> send_mail(const Mail& mail);

}  // namespace freshet::net
