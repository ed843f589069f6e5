// What a project's definition does to the tables that exist.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "lake/lake.h"
#include "model/definition/project.h"

namespace freshet::commands {

// In rising order of concern: `check` warns of `rewrite` and of all after it.
enum class Effect : std::uint8_t { none, made, removed, new_rows, rewrite, reset, refused };

struct FlowEffect {
  std::string flow;
  Effect effect = Effect::none;
  std::string reason;
  bool is_unreadable = false;  // It is refused because its table cannot be loaded.
  bool can_switch = false;     // It is refused until `freshet switch`.
};

// Upstream first. With `changed`, only for those flows and the ones that are made from them. It reaches no source.
std::vector<FlowEffect> effects_on(const lake::Lake& lake, const Project& project,
                                   const std::set<std::string>& changed);

// For the lake's tables whose flows the project no longer has.
Result<std::vector<FlowEffect>> removed_flows(const lake::Lake& lake, const Project& project);

// As `freshet plan --json` lists it.
Json to_json(const FlowEffect& effect);

}  // namespace freshet::commands
