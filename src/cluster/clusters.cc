#include "cluster/clusters.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "cluster/pool.h"
#include "model/messages/messages.h"

namespace freshet::cluster {
namespace {

constexpr std::size_t kMostEvents = 10'000;

class Pools final : public Clusters {
 public:
  Pools(const LakeDefinition& lake, MakeLauncher make_launcher)
      : lake_(to_message(lake)), make_launcher_(std::move(make_launcher)) {}

  std::unique_ptr<Executor> executor_for(const std::string& cluster, const std::string& flow) override {
    return std::make_unique<FlowExecutor>(*this, cluster, flow);
  }

  void apply(const std::map<std::string, Cluster>& definitions) override {
    const std::scoped_lock one_at_a_time(applying_);
    const ByName former = pools();
    ByName next;
    for (const auto& [name, definition] : definitions) {
      if (former.contains(name)) {
        (next[name] = former.at(name))->define(definition);
      } else {
        next[name] =
            std::make_shared<Pool>(definition, lake_, make_launcher_, std::bind_front(&Pools::note, this, name));
      }
    }
    const std::scoped_lock lock(mutex_);
    pools_ = std::move(next);
  }

  std::map<std::string, ClusterLoad> loads() override {
    std::map<std::string, ClusterLoad> loads;
    for (const auto& [name, pool] : pools()) loads[name] = pool->load();
    return loads;
  }

  std::vector<ClusterEvent> take_events() override {
    const std::scoped_lock lock(mutex_);
    return {std::from_range, std::exchange(events_, {})};
  }

 private:
  using ByName = std::map<std::string, std::shared_ptr<Pool>>;

  // It holds its pool only for a call, so a cluster that is no longer defined ends with its last task.
  class FlowExecutor final : public Executor {
   public:
    FlowExecutor(Pools& owner, std::string cluster, std::string flow)
        : owner_(owner), cluster_(std::move(cluster)), flow_(std::move(flow)) {}

    [[nodiscard]] int units() const override {
      const auto pool = owner_.pools()[cluster_];
      return pool ? pool->units_for(flow_) : 1;
    }

    void expect(int tasks) override {
      if (const auto pool = owner_.pools()[cluster_]) pool->expect(tasks);
    }

    std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                        const OnProgress& on_progress) override {
      const auto pool = owner_.pools()[cluster_];
      if (pool) return pool->run(flow_, requests, stop, on_progress);
      return {requests.size(), fail(Fault::transient, "there is no cluster '{}'", cluster_)};
    }

   private:
    Pools& owner_;
    std::string cluster_;
    std::string flow_;
  };

  ByName pools() {
    const std::scoped_lock lock(mutex_);
    return pools_;
  }

  void note(const std::string& cluster, ClusterEvent event) {
    event.at = system_clock().now();
    event.cluster = cluster;
    const std::scoped_lock lock(mutex_);
    if (events_.size() == kMostEvents) events_.pop_front();
    events_.push_back(std::move(event));
  }

  std::string lake_;
  MakeLauncher make_launcher_;
  std::mutex applying_;
  std::mutex mutex_;
  std::deque<ClusterEvent> events_;
  ByName pools_;
};

// Each unit takes a socket or two, and the usual soft limit is 1,024.
void allow_many_sockets() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::unique_ptr<Clusters> make_clusters(const std::map<std::string, Cluster>& definitions, const LakeDefinition& lake) {
  return make_clusters(definitions, lake, [](const Cluster& cluster) {
    return cluster.ray.empty() ? make_local_launcher() : make_ray_launcher(cluster.ray);
  });
}

std::unique_ptr<Clusters> make_clusters(const std::map<std::string, Cluster>& definitions, const LakeDefinition& lake,
                                        MakeLauncher make_launcher) {
  allow_many_sockets();
  auto pools = std::make_unique<Pools>(lake, std::move(make_launcher));
  pools->apply(definitions);
  return pools;
}

}  // namespace freshet::cluster
