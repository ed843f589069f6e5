#include "server/findings.h"

namespace freshet::server {
namespace {

Json finding_json(const Error& error) {
  const auto& [line, column, file] = error.place;
  return Json::object({{"message", error.message},
                       {"file", Json::or_null(file)},
                       {"line", line > 0 ? Json(line) : Json()},
                       {"column", column > 0 ? Json(column) : Json()}});
}

}  // namespace

Json findings_json(const std::vector<Error>& errors, const std::vector<Error>& warnings,
                   const std::vector<Json::Member>& more) {
  std::vector<Json::Member> members{{"ok", errors.empty()},
                                    {"errors", Json::array_of(errors, finding_json)},
                                    {"warnings", Json::array_of(warnings, finding_json)}};
  members.append_range(more);
  return Json::object(members);
}

}  // namespace freshet::server
