#include "server/openapi.h"

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace freshet::server {
namespace {

constexpr std::string_view kWritten =
#include <openapi.inc>
    ;

Json json_of(const YAML::Node& node) {
  if (node.IsSequence()) {
    std::vector<Json> items;
    for (const YAML::Node& item : node) items.push_back(json_of(item));
    return Json::array(items);
  }
  if (node.IsMap()) {
    std::vector<Json::Member> members;
    for (const auto& entry : node) members.push_back({entry.first.Scalar(), json_of(entry.second)});
    return Json::object(members);
  }
  if (node.IsNull()) return {};
  const std::string& words = node.Scalar();
  const bool is_bare = node.Tag() == "?" && (words == "true" || words == "false" || parse_number<int>(words));
  return is_bare ? Json::raw(words) : Json(words);
}

}  // namespace

const Json& api_description() {
  static const Json kDescription = json_of(YAML::Load(std::string(kWritten)));
  return kDescription;
}

}  // namespace freshet::server
