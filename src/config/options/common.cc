// The readers and checks that several sections use.
#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "config/options/options.h"

namespace freshet::config {

Reader<std::vector<std::string>> column_names() {
  using T = std::vector<std::string>;
  return then<T>(list_of(words("column")), [](T names) -> Result<T> {
    if (names.empty()) return invalid("name at least one column");
    for (auto name = names.begin(); name != names.end(); ++name) {
      if (std::any_of(names.begin(), name, std::bind_front(same_name, *name)))
        return invalid("'{}' is given twice", *name);
    }
    return names;
  });
}

Reader<Duration> positive_duration() {
  return then<Duration>(duration(), [](Duration value) -> Result<Duration> {
    if (value == Duration::zero()) return invalid("this must be longer than 0s");
    return value;
  });
}

Reader<std::string> one_line(const std::string& label) {
  return then<std::string>(words(label), [](const std::string& written) -> Result<std::string> {
    if (written.find_first_of("\r\n") == std::string::npos) return written;
    return invalid("this must be on one line");
  });
}

Reader<std::string> path_reader(const Context& context) {
  return then<std::string>(words("path"), [&](const std::string& path) { return context.resolve(path); });
}

Result<void> refuse_any(const Node& node, std::initializer_list<const char*> options, std::string_view why) {
  for (const char* option : options) {
    if (const Node* given = node.find(option)) return invalid_at(given->key.place, "`{}` {}", option, why);
  }
  return {};
}

}  // namespace freshet::config
