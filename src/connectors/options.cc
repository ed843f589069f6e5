#include "connectors/options.h"

#include "base/calendar.h"

namespace freshet::connectors {
namespace {

Result<StreamStart> parse_start(const std::string& written) {
  if (written == "earliest") return StreamStart{StreamStart::At::earliest};
  if (written == "latest") return StreamStart{StreamStart::At::latest};
  const auto time = parse_timestamp(parse_date(written) ? written + "T00:00" : written);
  if (!time || time->micros < 0) {
    return invalid(
        "'{}' is not a start; write earliest, latest, a time such as 2026-01-31T12:00:00Z, or {{group: NAME}}",
        written);
  }
  return StreamStart{StreamStart::At::time, from_micros(time->micros)};
}

}  // namespace

Result<Connection> named_or_only(const config::Context& context, const Connection& named, std::string_view type) {
  return std::holds_alternative<NoConnection>(named) ? config::only_connection(context, type) : named;
}

Result<Connection> required_connection(const config::Context& context, const Connection& named, std::string_view type) {
  TRY_ASSIGN(Connection found, named_or_only(context, named, type));
  if (std::holds_alternative<NoConnection>(found))
    return invalid("this needs a connection of type {}; add one under `connections:`", type);
  return found;
}

config::Reader<StreamStart> start_reader() {
  return config::then<StreamStart>(config::words("`earliest`, `latest`, a time"), parse_start);
}

}  // namespace freshet::connectors
