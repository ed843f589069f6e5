#pragma once

#include "server/project_service.h"
#include "server/router.h"

namespace freshet {

// The routes that change freshet.yaml. Each checks the result first, and then writes and applies it.
void add_editing_routes(Router& router, ProjectService& service);

}  // namespace freshet
