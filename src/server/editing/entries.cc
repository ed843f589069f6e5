#include "server/editing/entries.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "config/edit/edit.h"

namespace freshet::server {
namespace {

// The value of a key at the top of the file. Empty if the file lacks the key.
Result<config::Outline> section_in(const std::string& source, const std::string& key) {
  TRY_ASSIGN(const config::Outline root, config::outline(source));
  const config::Outline* found = root.find(key);
  return found != nullptr ? *found : config::Outline{};
}

Result<void> refuse_duplicate(const std::vector<config::Outline>& others, const config::Outline& item) {
  if (std::ranges::none_of(others, [&](const config::Outline& each) { return each.means_the_same(item); })) return {};
  return fail(Fault::conflict, "freshet.yaml already has this one");
}

bool is_reference(std::string_view value) { return value.starts_with("${") && value.find('}') + 1 == value.size(); }

bool is_secret_key(std::string_view key) {
  constexpr std::array kEndings{"password", "secret", "secret_key", "account_key", "token", "credentials", "key.pem"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return key.ends_with(ending); });
}

bool has_password(std::string_view url) {
  const std::size_t scheme = url.find("://");
  const std::string_view rest = scheme == std::string_view::npos ? url : url.substr(scheme + 3);
  return rest.contains("password=") || (rest.contains('@') && rest.substr(0, rest.rfind('@')).contains(':'));
}

Result<void> check_secrets(const config::Outline& settings, bool has_secret_url) {
  for (const config::Outline& each : settings.items) {
    TRY(check_secrets(each, has_secret_url));
    if (each.form != config::Node::Form::scalar) continue;
    const bool is_secret = is_secret_key(each.key) && each.text != "true" && each.text != "false";
    const bool may_refer = is_secret || each.key == "access_key" || (has_secret_url && each.key == "url");
    if (is_reference(each.text) && may_refer) continue;
    if (is_secret || (each.key == "url" && has_password(each.text))) {
      return invalid("`{}` holds a secret; write it as ${{NAME}} for a variable of the server, or as ${{file:PATH}}",
                     excerpt(each.key));
    }
    if (each.text.contains("${"))
      return invalid("`{}` cannot read the server's environment from here; write it in freshet.yaml",
                     excerpt(each.key));
  }
  return {};
}

}  // namespace

Result<std::string> with_new_entry(const std::string& source, const std::string& list, const config::Outline& item) {
  TRY_ASSIGN(const config::Outline known, section_in(source, list));
  TRY(refuse_duplicate(known.items, item));
  return config::with_item(source, {list}, config::bracket_style(item));
}

Result<std::string> with_entry(const std::string& source, const ListPlace& place,
                               const std::optional<config::Outline>& item) {
  TRY_ASSIGN(config::Outline list, section_in(source, place.list));
  if (list.form != config::Node::Form::list || list.is_alias || list.items.size() != place.count)
    return fail(Fault::conflict, "`{}` in freshet.yaml is not the list that is in force; edit the file", place.list);
  const config::Outline former = list.items.at(place.index);
  const auto next = list.items.erase(list.items.begin() + static_cast<std::ptrdiff_t>(place.index));
  if (item) {
    TRY(refuse_duplicate(list.items, *item));
    list.items.insert(next, *item);
  }
  if (list.items.empty()) return config::without(source, {place.list});
  if (list.is_bracketed) return config::with_value(source, {place.list}, config::bracket_style(list));

  std::string edited = source;
  if (item) {
    edited.replace(former.lead, former.end - former.lead, " " + config::bracket_style(*item));
  } else {
    const std::size_t begin = source.rfind('\n', former.entry) + 1;
    edited.erase(begin, std::min(source.find('\n', former.end - 1), source.size() - 1) + 1 - begin);
  }
  if (const auto after = section_in(edited, place.list); after && after->means_the_same(list)) return edited;
  return invalid("this entry of `{}` is written in a way that can be changed only in the file", place.list);
}

Result<std::string> with_connection(const std::string& source, const std::string& name,
                                    const config::Outline& settings) {
  TRY_ASSIGN(const config::Outline known, section_in(source, "connections"));
  if (known.find(name) != nullptr)
    return fail(Fault::conflict, "there is already a connection '{}'; choose another name", excerpt(name));
  const config::Outline* type = settings.find("type");
  TRY(check_secrets(settings, type != nullptr && (type->text == "postgres" || type->text == "mysql")));
  return config::with_value(source, {"connections", name}, config::bracket_style(settings));
}

}  // namespace freshet::server
