#include "codec/cdc/dms.h"

#include "base/result.h"

namespace freshet::codec::cdc {
namespace {

std::string_view stem_of(std::string_view file) {
  file.remove_prefix(file.rfind('/') + 1);
  return file.substr(0, file.find('.'));
}

}  // namespace

bool is_full_load(std::string_view file) { return stem_of(file).starts_with("LOAD"); }

// The space after the file's name sorts before any character that a longer name could have there.
std::string dms_position(std::string_view file, std::int64_t line) {
  return is_full_load(file) ? "0" : text("1 {} {:012}", stem_of(file), line);
}

}  // namespace freshet::codec::cdc
