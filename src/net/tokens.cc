#include "net/tokens.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace freshet::net {

Result<Token> fetch_token(const HttpRequest& request) {
  constexpr std::int32_t kUsualSeconds = 3600;
  const std::string where = text("cannot get a token from {}", origin_of(request.url));
  TRY_ASSIGN(const HttpResponse answer, within(where, http_send_repeatable(request)));
  const auto body = nlohmann::json::parse(answer.body, nullptr, /*allow_exceptions=*/false);
  const auto field = [&](const char* name) {
    if (!body.contains(name)) return std::string();
    return body.at(name).is_string() ? body.at(name).get<std::string>() : body.at(name).dump();
  };
  const std::string token = field("access_token");
  if (answer.status != 200 || token.empty() || token.find_first_of("\r\n") != std::string::npos)
    return fail(Fault::transient, "{}: the answer was {}", where,
                trim(text("{} {}", answer.status, excerpt(field("error")))));
  const std::chrono::seconds life(parse_number<std::int32_t>(field("expires_in")).value_or(kUsualSeconds));
  return Token{token, system_clock().now() + life};
}

}  // namespace freshet::net
