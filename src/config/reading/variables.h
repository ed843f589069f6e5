// What `${NAME}`, `${NAME:-default}` and `${file:PATH}` stand for.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace freshet::config {

// What each file held when it was read, by its path.
using SecretFiles = std::map<std::string, std::string>;

// Whether one of them holds something else now. A file that is gone or empty is being replaced, and does not count yet.
bool has_rotated(const SecretFiles& files);

class Variables {
 public:
  enum class IfMissing : std::uint8_t { fail, pass_over };
  struct Filled {
    std::string text;
    bool has_unknown = false;  // A variable was passed over, and a made-up number stands in its place.
    bool is_unknown = false;   // The whole value is one such variable.
  };

  // Relative paths start at `folder`.
  Variables(std::string folder, IfMissing if_missing) : folder_(std::move(folder)), if_missing_(if_missing) {}

  Result<Filled> fill(std::string_view written);
  [[nodiscard]] const SecretFiles& files() const { return files_; }

 private:
  Result<std::string> value_of(const std::string& reference);

  std::string folder_;
  IfMissing if_missing_;
  SecretFiles files_;
};

}  // namespace freshet::config
