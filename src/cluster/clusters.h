#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cluster/executor.h"
#include "cluster/launcher.h"
#include "model/definition/cluster.h"

namespace freshet::cluster {

// A project's pools of workers. Safe to share between threads.
class Clusters {
 public:
  virtual ~Clusters() = default;
  // Runs that flow's tasks on that cluster. The executor must not outlive this object.
  virtual std::unique_ptr<Executor> executor_for(const std::string& cluster, const std::string& flow) = 0;
  // Takes new definitions. No running task is ended.
  virtual void apply(const std::map<std::string, Cluster>& definitions) = 0;
  virtual std::map<std::string, ClusterLoad> loads() = 0;
  // The events since the last call. If there were very many, the oldest are dropped.
  virtual std::vector<ClusterEvent> take_events() = 0;
};

std::unique_ptr<Clusters> make_clusters(const std::map<std::string, Cluster>& definitions, const LakeDefinition& lake);
// The same with workers from elsewhere, such as simulated ones.
std::unique_ptr<Clusters> make_clusters(const std::map<std::string, Cluster>& definitions, const LakeDefinition& lake,
                                        MakeLauncher make_launcher);

}  // namespace freshet::cluster
