#include "config/edit/secrets.h"

#include <algorithm>
#include <ranges>

#include "config/edit/edit.h"
#include "config/edit/outline.h"

namespace freshet::config {
namespace {

struct Scalar {
  KeyPath keys;  // The keys that lead to the value. A list's item has an empty key.
  Outline value;

  // Only a mask's `secret` counts. Under `columns`, the same last keys would name a type, which an error repeats.
  [[nodiscard]] bool is_secret() const {
    const KeyPath own(keys.begin() + (keys.size() > 2 && keys[0] == "members" ? 2 : 0), keys.end());
    return own.size() == 6 && own == KeyPath{"transform", "", "mask", own[3], "hash", "secret"};
  }
  [[nodiscard]] std::pair<KeyPath, std::string> use() const {
    return {is_secret() ? KeyPath{"secret"} : keys, value.text};
  }
};

void collect(const Outline& value, const KeyPath& keys, std::vector<Scalar>& scalars) {
  if (value.form == Node::Form::scalar) scalars.push_back({keys, value});
  for (const Outline& item : value.items) {
    KeyPath further = keys;
    further.push_back(item.key);
    collect(item, further, scalars);
  }
}

Result<std::vector<Scalar>> scalars_of(const std::string& yaml) {
  TRY_ASSIGN(const Outline root, outline(yaml));
  std::vector<Scalar> scalars;
  collect(root, {}, scalars);
  return scalars;
}

Result<std::vector<Scalar>> literal_secrets(const std::string& flow) {
  TRY_ASSIGN(std::vector<Scalar> scalars, scalars_of(flow));
  std::erase_if(scalars, [](const Scalar& each) {
    const std::string& written = each.value.text;
    return !each.is_secret() || (written.starts_with("${") && written.find('}') + 1 == written.size());
  });
  if (std::ranges::any_of(scalars, [](const Scalar& each) { return each.value.is_alias; }))
    return invalid("a secret of this flow is a YAML alias; edit the file");
  return scalars;
}

std::string placeholder(std::size_t index) { return text("<hidden {}>", index + 1); }

bool is_placeholder(const Outline& value) { return value.text.starts_with("<hidden "); }

bool names_a_variable(std::string_view written) {
  for (std::size_t open = written.find("${"); open != std::string_view::npos; open = written.find("${", open + 1)) {
    if (open == 0 || written[open - 1] != '$') return true;
  }
  return false;
}

}  // namespace

Result<std::string> hide_secrets(const std::string& flow) {
  TRY_ASSIGN(const std::vector<Scalar> secrets, literal_secrets(flow));
  std::string hidden = flow;
  for (std::size_t index = secrets.size(); index-- > 0;) {
    const Outline& value = secrets[index].value;
    hidden.replace(value.start, value.end - value.start, placeholder(index));
  }
  return hidden;
}

Result<std::string> restore_secrets(const std::string& draft, const std::string& original) {
  TRY_ASSIGN(const std::vector<Scalar> known, literal_secrets(original));
  TRY_ASSIGN(const std::vector<Scalar> written, literal_secrets(draft));
  TRY_ASSIGN(const std::vector<Scalar> all, scalars_of(draft));
  if (std::ranges::any_of(all, [](const Scalar& each) { return each.value.is_alias && is_placeholder(each.value); }))
    return invalid("a hidden secret cannot be used again through a YAML alias");
  std::string restored = draft;
  for (const auto& [keys, value] : std::views::reverse(written)) {
    if (!is_placeholder(value)) continue;
    std::size_t index = 0;
    while (index < known.size() && placeholder(index) != value.text) ++index;
    if (index == known.size()) return invalid("{} stands for no secret of this flow; write the secret", value.text);
    restored.replace(value.start, value.end - value.start, yaml_scalar(known[index].value.text));
  }
  return restored;
}

Result<void> check_variables(const std::string& draft, const std::string& project) {
  TRY_ASSIGN(const Outline root, outline(project));
  std::vector<Scalar> known;
  if (const Outline* flows = root.find("flows")) {
    for (const Outline& flow : flows->items) collect(flow, {}, known);
  }
  TRY_ASSIGN(const std::vector<Scalar> scalars, scalars_of(draft));
  for (const Scalar& each : scalars) {
    if (!names_a_variable(each.value.text) || std::ranges::contains(known, each.use(), &Scalar::use)) continue;
    return invalid_at({1 + static_cast<int>(std::ranges::count(draft.substr(0, each.value.start), '\n')), 0},
                      "a new or changed value cannot read the server's environment with ${{NAME}}; write this one in "
                      "freshet.yaml, then run `freshet apply`");
  }
  return {};
}

}  // namespace freshet::config
