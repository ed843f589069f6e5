#pragma once
// What a flow depends on.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/definition/flow.h"

namespace freshet {

// The names of the connections that the flow reads from, delivers to or publishes in. The lake's are not added.
std::vector<std::string> connections_of(const Flow& flow, const std::map<std::string, Connection>& connections);

// The values of `shards` that divide this many partitions evenly, as text: "1, 2, 3, 6".
std::string shards_that_fit(int count);

// Each flow after those that it reads or joins. Flows on a cycle, and those after them, are left out.
std::vector<const Flow*> upstream_first(const std::vector<Flow>& flows);

// The flows whose rows are made from those of the named ones, at any distance, upstream first. A join to a lookup
// matches each row once, so it counts only `with_lookups`.
std::vector<const Flow*> made_from(const std::vector<Flow>& flows, std::set<std::string> names,
                                   bool with_lookups = false);

}  // namespace freshet
