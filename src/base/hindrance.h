// Failures that carry a `code`, by which a diagnosis can name their cause.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace freshet {

// The `code` of a failure that lasts until the flow is reset, or is changed back.
constexpr std::string_view kNeedsResetCode = "freshet.needs-reset";
// The `code` of a failure that lasts until someone else's transaction in a database has ended.
constexpr std::string_view kOpenTransactionCode = "freshet.open-transaction";

template <class... Args>
std::unexpected<Error> must_reset(std::format_string<Args...> pattern, Args&&... arguments) {
  return std::unexpected(Error{.fault = Fault::invalid,
                               .message = text(pattern, std::forward<Args>(arguments)...),
                               .code = std::string(kNeedsResetCode)});
}

inline std::unexpected<Error> held_by_transaction(std::string message) {
  return std::unexpected(
      Error{.fault = Fault::transient, .message = std::move(message), .code = std::string(kOpenTransactionCode)});
}

}  // namespace freshet
