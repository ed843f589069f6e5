#include "commands/dispatch/operations.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "commands/host_name.h"

namespace freshet::commands {
namespace {

// A URL may hold a password, before its host or in its query.
std::string without_secrets(const std::string& value) {
  const std::size_t scheme = value.find("://");
  if (scheme == std::string::npos) return value;
  const std::size_t at = value.rfind('@');
  // Either the password has a `?`, or the query has an `@`.
  if (at != std::string::npos && value.find('?', scheme) < at) return value.substr(0, scheme + 3) + "...";
  const std::string rest = value.substr(at == std::string::npos || at < scheme ? scheme + 3 : at + 1);
  return value.substr(0, scheme + 3) + rest.substr(0, rest.find('?'));
}

}  // namespace

std::string own_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwuid_r(getuid(), &entry, texts.data(), texts.size(), &found);
  return text("{}@{}", found != nullptr ? found->pw_name : std::to_string(getuid()), host_name());
}

monitor::Operation operation_of(const Command& command, const Arguments& arguments, std::string who) {
  monitor::Operation operation{std::move(who), std::string(command.name)};
  std::vector<std::string> words;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.name == kJson.name || parameter.name == kYes.name || parameter.is_private) continue;
    const std::string spelling = split(parameter.spelling, ',').back();
    for (const std::string& value : arguments.as_texts(parameter)) {
      if (parameter.name == kFlow.name || parameter.name == kTable.name) {
        operation.subject = value;
        continue;
      }
      if (spelling.starts_with('-')) words.push_back(spelling);
      if (parameter.type != Parameter::Type::flag) words.push_back(without_secrets(value));
    }
  }
  operation.arguments = join(words, " ");
  return operation;
}

}  // namespace freshet::commands
