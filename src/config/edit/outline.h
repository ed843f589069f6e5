// Where each value of a YAML text starts and ends. yaml-cpp tells only the starts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/reading/node.h"

namespace freshet::config {

struct Outline {
  Node::Form form = Node::Form::null;
  std::string key;
  std::string text;  // With ${NAME} as it was written.
  std::vector<Outline> items;

  std::size_t entry = 0;  // Where its key or its dash is.
  std::size_t lead = 0;   // Just after the colon or the dash.
  std::size_t start = 0;
  std::size_t end = 0;
  bool is_bracketed = false;  // Itself written with { } or [ ].
  bool in_brackets = false;
  bool is_alias = false;  // It is an alias or within one, so its items are written elsewhere.

  [[nodiscard]] const Outline* find(std::string_view name) const;
  // Compares the values, and not where or how they are written.
  [[nodiscard]] bool means_the_same(const Outline& other) const;
};

Result<Outline> outline(const std::string& source);

// On one line, fit to stand within { } or [ ].
std::string bracket_style(const Outline& value);
// As a scalar that means `value` anywhere.
std::string yaml_scalar(const std::string& value);

}  // namespace freshet::config
