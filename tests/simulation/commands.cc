#include "commands.h"

#include <algorithm>

#include "coordinator/actions.h"
#include "model/definition/graph.h"

namespace freshet::simulation {
namespace {

enum class Command : std::uint8_t { sync, pause_or_resume, retry, reset, rewind, savepoint, restore, compact, clean };

}  // namespace

void give_any_command(World& world, const Project& project, Process& process) {
  using enum Command;
  const Flow& flow = project.flows[world.chance.index_in(project.flows)];
  const auto announce = [&](std::string_view command) {
    world.count(text("commands to {}", command));
    world.trace(text("! {} {}", command, flow.name));
  };
  switch (world.chance.pick({sync, pause_or_resume, retry, reset, reset, rewind, rewind, rewind, rewind, savepoint,
                             restore, restore, restore, restore, compact, clean})) {
    case sync: announce("sync"); return process.sync(flow);
    case pause_or_resume: announce("pause or resume"); return process.set_paused(flow, !process.is_paused(flow));
    case retry: announce("retry"); return process.retry_quarantine(flow);
    case reset: announce("reset"); return process.act(flow, coordinator::reset_action(!world.chance.one_in(5), {}));
    case rewind: {
      // A target that appends would get rows twice, as the manual says.
      const auto appends = [](const Flow* each) { return each->appends_to_target(); };
      if (appends(&flow) || std::ranges::any_of(made_from(project.flows, {flow.name}), appends)) return;
      announce("rewind");
      return process.act(flow, coordinator::rewind_action(world.chance.pick({"1s", "1m", "10m", "3h"}), {}));
    }
    case savepoint: announce("make a savepoint"); return process.act(flow, coordinator::savepoint_action(""));
    case restore: {
      announce("restore");
      // To the newest savepoint, or to the snapshot that was current that long ago.
      return process.act(flow, coordinator::restore_action(world.chance.pick({"", "1s", "1m", "10m"})));
    }
    case compact: announce("compact"); return process.act(flow, coordinator::compact_action());
    case clean: announce("clean"); return process.act(flow, coordinator::clean_action());
  }
}

}  // namespace freshet::simulation
