// Credentials that a service gives out for a while.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "net/http.h"

namespace freshet::net {

struct Token {
  std::string value;
  Time expires_at = Time::max();
};

using TokenSource = std::function<Result<Token>()>;

// Sends a request to an OAuth2 token endpoint, and reads its answer (RFC 6749, section 5). Errors hold no secret.
Result<Token> fetch_token(const HttpRequest& request);

// Keeps credentials, which have an `expires_at`, and fetches the next ones ten minutes before then, or halfway if that
// is later. While that fails, the old ones serve until they expire. Safe to share between threads.
template <class Credentials>
class Renewed {
 public:
  explicit Renewed(std::function<Result<Credentials>()> fetch) : fetch_(std::move(fetch)) {}

  Result<Credentials> current() {
    constexpr Duration kMargin = std::chrono::minutes(10);
    const std::scoped_lock lock(mutex_);
    if (held_ && system_clock().now() < renew_at_) return *held_;
    Result<Credentials> fetched = fetch_();
    const Time now = system_clock().now();
    if (fetched || !held_ || !*held_ || (*held_)->expires_at <= now) held_ = std::move(fetched);
    // The next try is put off after a failure too, so that a service which hangs holds callers up only a few times.
    renew_at_ = *held_ ? (*held_)->expires_at - std::min(kMargin, ((*held_)->expires_at - now) / 2)
                       : now + std::chrono::seconds(1);
    return *held_;
  }

  // For credentials that a service has refused before their time.
  void forget() {
    const std::scoped_lock lock(mutex_);
    held_.reset();
  }

 private:
  std::function<Result<Credentials>()> fetch_;
  std::mutex mutex_;  // Held through a fetch, so that callers share one.
  std::optional<Result<Credentials>> held_;
  Time renew_at_;
};

}  // namespace freshet::net
