#include "model/stored/seal.h"

#include <algorithm>

#include "base/crc32.h"
#include "base/damage.h"
#include "base/json.h"

namespace freshet {
namespace {

constexpr std::string_view kSealStart = R"({"crc32":")";

std::string seal_of(std::string_view members) { return text(R"({}{:08x}",)", kSealStart, crc32_of(members)); }

}  // namespace

std::string seal_json(std::string_view object) {
  const std::string_view members = object.substr(1);
  return seal_of(members).append(members);
}

Result<void> check_seal(std::string_view stored) {
  if (stored.starts_with(kSealStart)) {
    const std::size_t size = seal_of("").size();
    if (stored.size() > size && stored.starts_with(seal_of(stored.substr(size)))) return {};
    return damaged_file("it", "its checksum is wrong");
  }
  // Damage to the checksum's name leaves a member that is not expected, so it cannot turn the check off.
  const auto members = JsonView::parse(stored).members();
  const auto is_expected = [](const auto& member) {
    return member.first == "version" || member.first == "value" || member.first == "requires";
  };
  if (!members.empty() && std::ranges::all_of(members, is_expected)) return {};
  return damaged_file("it", "this is not JSON as Freshet stores it");
}

}  // namespace freshet
