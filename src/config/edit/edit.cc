#include "config/edit/edit.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "config/edit/outline.h"

namespace freshet::config {
namespace {

using Keys = std::span<const std::string>;
constexpr std::size_t kIndent = 2;

std::size_t line_start(std::string_view source, std::size_t at) { return source.substr(0, at).rfind('\n') + 1; }
std::size_t line_end(std::string_view source, std::size_t at) { return std::min(source.find('\n', at), source.size()); }
std::size_t column(std::string_view source, std::size_t at) { return at - line_start(source, at); }

// The end of an entry's last line. Comments that follow are its own if they are indented further than its key.
std::size_t entry_end(std::string_view source, const Outline& value) {
  for (std::size_t end = line_end(source, value.end);;) {
    const std::size_t next = source.find_first_not_of(" \n", end);
    if (next == std::string_view::npos || source[next] != '#' || column(source, next) <= column(source, value.entry))
      return end;
    end = line_end(source, next);
  }
}

bool is_below_its_key(std::string_view source, const Outline& value) {
  return !value.in_brackets && value.start > line_end(source, value.lead);
}

// Indents each line, and puts a line break before it.
std::string indented(std::string_view yaml, std::size_t indent) {
  std::string lines;
  for (const std::string& line : split(yaml.substr(0, yaml.find_last_not_of(" \n") + 1), '\n'))
    lines += "\n" + (line.empty() ? line : std::string(indent, ' ') + line);
  return lines;
}

std::string spliced(std::string source, std::size_t start, std::size_t end, std::string_view replacement) {
  return std::move(source.replace(start, end - start, replacement));
}

const Outline* find(const Outline& root, Keys path) {
  const Outline* value = &root;
  for (const std::string& key : path) value = value == nullptr ? nullptr : value->find(key);
  return value;
}

// Like find(), but adds the keys that are missing.
Outline& reach(Outline& value, Keys path) {
  if (path.empty()) return value;
  value.form = Node::Form::map;
  const auto found = std::ranges::find(value.items, path[0], &Outline::key);
  return reach(found == value.items.end() ? value.items.emplace_back(Outline{.key = path[0]}) : *found,
               path.subspan(1));
}

// A value on its way into a text.
struct Piece {
  std::string yaml;
  Outline value;

  static Result<Piece> parse(std::string yaml) {
    TRY_ASSIGN(Outline value, outline(yaml));
    return Piece{std::move(yaml), std::move(value)};
  }
  [[nodiscard]] bool fits_a_line() const {
    return (value.items.empty() || value.is_bracketed) && !trim(yaml).contains('\n') &&
           value.end - value.start == trim(yaml).size();
  }
  // What follows the colon of a key at that column.
  [[nodiscard]] std::string after_key(std::size_t key_column) const {
    return fits_a_line() ? text(" {}", trim(yaml)) : indented(yaml, key_column + kIndent);
  }
};

std::string replaced(const std::string& source, const Outline& old, const Piece& piece) {
  const std::string gap = old.start == old.lead ? " " : "";
  if (old.in_brackets) return spliced(source, old.start, old.end, gap + bracket_style(piece.value));
  if (is_below_its_key(source, old)) {
    const std::size_t indent = std::max(column(source, old.start), column(source, old.entry) + 1);
    return spliced(source, line_end(source, old.lead), entry_end(source, old), indented(piece.yaml, indent));
  }
  if (piece.fits_a_line()) return spliced(source, old.start, old.end, gap + std::string(trim(piece.yaml)));
  const std::size_t end = line_end(source, old.end);
  const std::string comment = source.substr(old.end, end - old.end);
  return spliced(source, old.lead, end, comment + piece.after_key(column(source, old.entry)));
}

// `parent` has items. `entry` is for brackets, and `lines` for block style.
std::string appended(const std::string& source, const Outline& parent, const std::string& entry,
                     const std::string& lines) {
  const Outline& last = parent.items.back();
  if (last.in_brackets) return spliced(source, last.end, last.end, ", " + entry);
  const std::size_t end = entry_end(source, last);
  const bool is_spaced = lines.contains('\n') && source.substr(last.entry, end - last.entry).contains('\n');
  return spliced(source, end, end, (is_spaced ? "\n" : "") + indented(lines, column(source, last.entry)));
}

Result<std::string> written(const std::string& source, const Outline& root, Keys path, const Piece& piece) {
  if (path.empty()) return spliced(source, root.start, root.end, piece.yaml + "\n");
  if (const Outline* old = find(root, path)) return replaced(source, *old, piece);
  const std::string key = yaml_scalar(path.back()) + ":";
  const Keys above = path.first(path.size() - 1);
  if (const Outline* parent = find(root, above); parent != nullptr && !parent->items.empty())
    return appended(source, *parent, key + " " + bracket_style(piece.value), key + piece.after_key(0));
  TRY_ASSIGN(const Piece map, Piece::parse(key + piece.after_key(0)));
  return written(source, root, above, map);
}

Result<std::string> verified(std::string edited, const Outline& expected, Keys path) {
  if (const auto found = outline(edited); found && found->means_the_same(expected)) return edited;
  return invalid("`{}` cannot be changed here without changing something else, as with a YAML anchor; edit the file",
                 join(path, "."));
}

}  // namespace

Result<Excerpt> excerpt_at(const std::string& source, const KeyPath& path) {
  TRY_ASSIGN(const Outline root, outline(source));
  const Outline* value = find(root, path);
  if (value == nullptr) return invalid("the file has no `{}`", join(path, "."));
  const bool is_below = is_below_its_key(source, *value);
  const std::size_t start = is_below ? line_end(source, value->lead) + 1 : value->start;
  const std::size_t end = is_below ? entry_end(source, *value) : value->end;
  const std::size_t indent = is_below ? column(source, value->start) : 0;
  Excerpt found{.first_line = 1 + static_cast<int>(std::ranges::count(source.substr(0, start), '\n')),
                .indent = static_cast<int>(indent)};
  for (const std::string& line : split(source.substr(start, end - start), '\n'))
    found.text += line.substr(std::min({indent, line.find_first_not_of(' '), line.size()})) + "\n";
  if (const auto alone = outline(found.text); !alone || !alone->means_the_same(*value))
    return invalid("`{}` uses a YAML anchor from elsewhere in the file; edit the file", join(path, "."));
  return found;
}

Result<std::string> with_value(const std::string& source, const KeyPath& path, const std::string& yaml) {
  TRY_ASSIGN(Outline root, outline(source));
  TRY_ASSIGN(const Piece piece, Piece::parse(yaml));
  TRY_ASSIGN(std::string edited, written(source, root, path, piece));
  Outline& value = reach(root, path);
  value = piece.value;
  value.key = path.back();
  return verified(std::move(edited), root, path);
}

Result<std::string> with_item(const std::string& source, const KeyPath& path, const std::string& yaml) {
  TRY_ASSIGN(Outline root, outline(source));
  TRY_ASSIGN(const Outline item, outline(yaml));
  const std::string line = bracket_style(item);
  if (const Outline* old = find(root, path); old == nullptr || old->items.empty())
    return with_value(source, path, "- " + line);
  Outline& list = reach(root, path);
  std::string edited = appended(source, list, line, "- " + line);
  list.items.push_back(item);
  return verified(std::move(edited), root, path);
}

Result<std::string> without(const std::string& source, const KeyPath& path) {
  TRY_ASSIGN(Outline root, outline(source));
  if (find(root, path) == nullptr) return source;
  const KeyPath above(path.begin(), path.end() - 1);
  std::vector<Outline>& items = reach(root, above).items;
  if (items.size() == 1 && !above.empty()) return with_value(source, above, "{}");
  const auto old = std::ranges::find(items, path.back(), &Outline::key);
  std::string edited;
  if (!old->in_brackets) {
    edited = spliced(source, line_start(source, old->entry), std::min(entry_end(source, *old) + 1, source.size()), "");
  } else if (old + 1 != items.end()) {
    edited = spliced(source, old->entry, (old + 1)->entry, "");
  } else {
    edited = spliced(source, old == items.begin() ? old->entry : (old - 1)->end, old->end, "");
  }
  items.erase(old);
  return verified(std::move(edited), root, path);
}

}  // namespace freshet::config
