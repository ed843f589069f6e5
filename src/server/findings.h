#pragma once

#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace freshet::server {

// As `freshet check --json` prints them, and as the API judges a draft: {"ok", "errors", "warnings"}, and then
// the members in `more`.
Json findings_json(const std::vector<Error>& errors, const std::vector<Error>& warnings,
                   const std::vector<Json::Member>& more = {});

}  // namespace freshet::server
