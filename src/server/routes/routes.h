// The routes that belong to no command. A command declares its own, in commands/.
#pragma once

#include "project/project_service.h"
#include "project/watch.h"
#include "server/router.h"

namespace freshet::server {

// `service` and `watch` must outlive the router.
void add_routes(Router& router, project::ProjectService& service, project::Watch& watch);

// Parts of add_routes().
void add_flow_routes(Router& router, project::ProjectService& service);
void add_project_routes(Router& router, project::ProjectService& service, project::Watch& watch);

}  // namespace freshet::server
