#include "coordinator/actions.h"

#include <utility>

#include "coordinator/repair/adoption.h"
#include "coordinator/repair/dropping.h"
#include "coordinator/repair/registration.h"
#include "coordinator/repair/reset.h"
#include "coordinator/repair/restore.h"
#include "coordinator/repair/rewind.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/repair/switching.h"
#include "coordinator/sync/syncer.h"

namespace freshet::coordinator {

Coordinator::Action reset_action(bool force, OnProgress on_progress) {
  return {.run = [force, on_progress = std::move(on_progress)](
                     Syncer& syncer, const std::stop_token& stop,
                     SyncReport& report) { return reset_flow(syncer, force, stop, on_progress, report); },
          .proves_health = true,
          .name = "reset"};
}

Coordinator::Action rewind_action(std::string when, OnProgress on_progress) {
  return {.run = [when = std::move(when), on_progress = std::move(on_progress)](
                     Syncer& syncer, const std::stop_token& stop,
                     SyncReport& report) { return rewind_flow(syncer, when, stop, on_progress, report); },
          .renews_syncer = true,
          .name = "rewind"};
}

Coordinator::Action backfill_action(const Flow& files, OnProgress on_progress, bool& has_more) {
  return {.run = [&files, &has_more, on_progress = std::move(on_progress)](Syncer& syncer, const std::stop_token& stop,
                                                                           SyncReport& report) -> Result<void> {
            TRY_ASSIGN(has_more, syncer.backfill(files, stop, on_progress, report));
            return {};
          },
          .yields = true,
          .name = "backfill"};
}

Coordinator::Action switch_action() { return {.run = switch_flow, .renews_syncer = true}; }

Coordinator::Action adopt_action(std::string spark_checkpoint) {
  return {.run = [folder = std::move(spark_checkpoint)](
                     Syncer& syncer, const std::stop_token& stop,
                     SyncReport& report) { return adopt_table(syncer.lake(), syncer.work(stop, report), folder); },
          .proves_health = true};
}

Coordinator::Action alter_action(Alteration alteration) {
  return {[alteration = std::move(alteration)](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    return alter_table(syncer.lake(), syncer.work(stop, report), alteration);
  }};
}

Coordinator::Action drop_action() {
  return {.run = [](Syncer& syncer, const std::stop_token& /*stop*/,
                    SyncReport& report) { return drop_table(syncer.lake(), syncer.flow(), report); },
          .renews_syncer = true};
}

Coordinator::Action drop_slot_action() {
  return {[](Syncer& syncer, const std::stop_token& /*stop*/, SyncReport& report) -> Result<void> {
    syncer.disconnect();
    TRY_ASSIGN(report.done, connectors::drop_slot(syncer.lake(), syncer.flow()));
    return {};
  }};
}

Coordinator::Action compact_action() {
  return {[](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    return syncer.maintain(Maintainer::compact, stop, report);
  }};
}

Coordinator::Action clean_action() {
  return {[](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    return syncer.maintain(Maintainer::clean, stop, report);
  }};
}

Coordinator::Action savepoint_action(std::string name) {
  return {
      [name = std::move(name)](Syncer& syncer, const std::stop_token& /*stop*/, SyncReport& report) -> Result<void> {
        TRY_ASSIGN(MainTable table, MainTable::load_unchecked(syncer.lake(), syncer.flow().table));
        return make_savepoint(table, name, report);
      }};
}

Coordinator::Action drop_savepoint_action(std::string name) {
  return {[name = std::move(name)](Syncer& syncer, const std::stop_token& /*stop*/, SyncReport& report) {
    return drop_savepoint(syncer.lake(), syncer.flow().table, name, report);
  }};
}

Coordinator::Action restore_action(std::string when) {
  return {[when = std::move(when)](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    return restore_table(syncer.lake(), syncer.work(stop, report), when);
  }};
}

Coordinator::Action register_action(std::string location) {
  return {[location = std::move(location)](Syncer& syncer, const std::stop_token& /*stop*/, SyncReport& report) {
    return register_table(syncer.lake(), syncer.flow().table, location, report);
  }};
}

}  // namespace freshet::coordinator
