// Another engine, which maintains tables and knows nothing of checkpoints, side files or mirrors.
#pragma once

#include "world.h"

namespace freshet::simulation {

// Compacts one table, or expires all its snapshots but the current one.
void maintain_from_outside(World& world);

}  // namespace freshet::simulation
