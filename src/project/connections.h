// The connections that the API shows, and how each is tried.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lake/lake.h"
#include "model/definition/project.h"

namespace freshet::project {

struct NamedConnection {
  std::string name;
  Connection connection;
  bool is_lake_default = false;
};

// The project's connections. If the lake uses none of them, an entry called `lake` stands for its store.
std::vector<NamedConnection> connections_in(const Project& project);
// The names of the connections that a flow needs: its source's first, and the lake's last.
std::vector<std::string> connections_used(const Flow& flow, const Project& project);

std::string_view type_of(const NamedConnection& named, const Project& project);
// Without secrets.
std::string address_of(const NamedConnection& named, const Project& project);

// A connection to a cloud is tried through a source or a target that uses it. Returns false if there is no way to try
// the connection, and fails if trying it does.
Result<bool> try_connection(const NamedConnection& named, const Project& project, const lake::Lake& lake);

}  // namespace freshet::project
