// The first records of a flow's source, wherever the flow has got to. Nothing is written.
#pragma once

#include <memory>
#include <vector>

#include "commands/workspace/workspace.h"
#include "connectors/reader.h"

namespace freshet::commands {

class Sample {
 public:
  // Reads about `size` of the source. `job` is the flow's. A routed member's records are picked out of the family's
  // source, because the log has dropped them.
  static Result<std::unique_ptr<Sample>> open(const Workspace& workspace, const Flow& flow, const IngestJob& job,
                                              Bytes size);

  // The next batch that has records, or null. Fails if the source has none at all.
  Result<const connectors::RawBatch*> next();
  Result<Origin> origin(std::size_t record) { return reader_->origin(record); }

 private:
  IngestJob job_;
  std::vector<Range> ranges_;
  std::unique_ptr<connectors::Reader> reader_;
  bool has_given_any_ = false;
};

// The batch, cut to the first 1,000 records: those on which `preview` and `plan --sample` try a flow.
connectors::RawBatch records_to_try(connectors::RawBatch batch);

// The flow itself, or the first member of a family that only lists its members and so has no records of its own.
Result<const Flow*> flow_to_sample(const Project& project, const Flow& flow);

}  // namespace freshet::commands
