openapi: 3.1.0
info:
  title: Freshet
  version: "1"
  description: >-
    The API of `freshet run`. `x-role` is the least role that an operation needs: anyone, lookup, read or admin.
    `{flow}` is a name or an id. Times are RFC 3339 with milliseconds. A number that is not known is null.
    The read side of Iceberg's REST catalog protocol is at /iceberg, for the read role.
security:
  - bearer: []
  - {}
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Answers while the server is up
      x-role: anyone
      security: []
      responses:
        "200": {description: Done, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Refused"}
  /metrics:
    get:
      operationId: getPrometheusMetrics
      summary: Metrics in Prometheus's text format
      x-role: read
      responses:
        "200": {description: Done, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/openapi.json:
    get:
      operationId: getDescription
      summary: This description
      x-role: anyone
      security: []
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: object, additionalProperties: {}}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/session:
    get:
      operationId: getSession
      summary: "The caller's role, and the server's version and project. 401 if a token is needed"
      x-role: lookup
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows:
    get:
      operationId: listFlows
      summary: "Every flow, with its status"
      x-role: read
      parameters:
        - {name: fresh, in: query, schema: {type: boolean, description: "Ask the sources now, instead of using what the last syncs found"}}
        - {name: name, in: query, schema: {type: string, description: "Only this flow, or this family and its members"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/FlowList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}:
    get:
      operationId: getFlow
      summary: One flow
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: fresh, in: query, schema: {type: boolean, description: "Ask its source now, instead of using what the last syncs found"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Flow"}}}}
        default: {$ref: "#/components/responses/Refused"}
    patch:
      operationId: changeFlow
      summary: "Sets keys of the flow in freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/FlowSettings"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/definition:
    get:
      operationId: getDefinition
      summary: "The flow's text in freshet.yaml, with variables unexpanded and secrets hidden"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
        default: {$ref: "#/components/responses/Refused"}
    put:
      operationId: putDefinition
      summary: "Checks a draft and, if that is ok, writes and applies it. 409 if `version` is out of date"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: removeFlow
      summary: "Removes the flow from freshet.yaml. Its table stays"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/definition/check:
    post:
      operationId: checkDraft
      summary: "Checks a draft. Lines count from the start of its text"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/definition/preview:
    post:
      operationId: previewDraft
      summary: "Sample rows after each step of a draft"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/definition/inspect:
    post:
      operationId: inspectDraft
      summary: "The fields of the first records of a draft's source"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Inspection"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/definition/members:
    post:
      operationId: listDraftMembers
      summary: "The topics, folders or tables that a family's draft finds"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/FoundMembers"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/logs:
    get:
      operationId: listLogLines
      summary: "The flow's recent log lines, oldest first"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: lines, in: query, schema: {type: integer, description: "Default 50, at most 1000"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/LogLines"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/syncs:
    get:
      operationId: listSyncs
      summary: "The flow's syncs, newest first"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, description: "Default 50, at most 1000"}}
        - {name: before, in: query, schema: {type: string, format: date-time, description: "Only syncs that were triggered before this time"}}
        - {name: idle, in: query, schema: {type: boolean, description: "Whether to list syncs that found nothing. Default true"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/SyncList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/errors:
    get:
      operationId: listErrors
      summary: "The flow's errors, grouped, newest first"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/ErrorList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/why:
    get:
      operationId: explainFlow
      summary: "Where the flow's delay began, and why"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/metrics:
    get:
      operationId: getFlowMetrics
      summary: "The flow's metrics over time, for charts"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, description: "A time, or how long ago such as 6h. Default 1h"}}
        - {name: until, in: query, schema: {type: string, description: "A time, or how long ago. Default now"}}
        - {name: points, in: query, schema: {type: integer, description: "The most points in a series. Default 120, at most 2500"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Chart"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/audit:
    get:
      operationId: auditFlow
      summary: "Checks the flow's source ranges and counts against its table"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/preview:
    get:
      operationId: previewFlow
      summary: Sample rows after each step
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: rows, in: query, schema: {type: integer, description: "Default 5, at most 1000"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/quarantine:
    get:
      operationId: listQuarantine
      summary: "The flow's quarantined records, by reason"
      x-role: read
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Quarantine"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/quarantine/retry:
    post:
      operationId: retryQuarantine
      summary: "Sends the quarantined records through the flow again"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/sync:
    post:
      operationId: syncFlow
      summary: "Syncs the flow now, and answers when the sync has ended"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/pause:
    post:
      operationId: pauseFlow
      summary: "Stops the flow's open sync, and starts no other until the flow is resumed"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/resume:
    post:
      operationId: resumeFlow
      summary: Ends a pause
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/reset:
    post:
      operationId: resetFlow
      summary: "Reads the flow's source again, and replaces its rows"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: force, in: query, schema: {type: boolean, description: "Even if the source no longer holds all that the table does"}}
        - {name: cascade, in: query, schema: {type: boolean, description: "Also reset the flows downstream, in order"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/rewind:
    post:
      operationId: rewindFlow
      summary: "Takes back what the flow wrote since some time, and processes that input again"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string, description: "A time, how long ago, a savepoint or a snapshot's id"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/backfill:
    post:
      operationId: backfillFlow
      summary: "Sends files through the flow's steps into its table"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: source, in: query, required: true, schema: {type: string, description: "A file or a folder: on the server, s3://, gs:// or abfs://"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/switch:
    post:
      operationId: switchFlow
      summary: "Keeps the flow's rows, and goes on from its changed source"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/erase:
    post:
      operationId: eraseValues
      summary: "Removes the rows with some values for good, here and downstream"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
        - {name: value, in: query, schema: {type: array, items: {type: string}, description: COLUMN=VALUE}}
        - {name: from, in: query, schema: {type: string, description: "A file on the server with a COLUMN=VALUE on each line"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/flows/{flow}/drop-slot:
    post:
      operationId: dropSlot
      summary: "Drops a database family's replication slot and publication"
      x-role: admin
      parameters:
        - {name: flow, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/why:
    get:
      operationId: explainFlows
      summary: The diagnosis of every flow
      x-role: read
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/DiagnosisList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/connections:
    get:
      operationId: listConnections
      summary: Connections and their health
      x-role: read
      parameters:
        - {name: fresh, in: query, schema: {type: boolean, description: "Try the connections now"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/ConnectionList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/connections/{connection}:
    put:
      operationId: addConnection
      summary: "Adds to `connections` in freshet.yaml, and applies the file. A secret must be a reference"
      x-role: admin
      parameters:
        - {name: connection, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/operations:
    get:
      operationId: listOperations
      summary: "The newest 200 commands that changed something, newest first"
      x-role: read
      parameters:
        - {name: subject, in: query, schema: {type: string, description: "Only operations on this flow or table"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/OperationList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/clusters:
    get:
      operationId: listClusters
      summary: Clusters and their load
      x-role: read
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/clusters/{cluster}:
    patch:
      operationId: changeCluster
      summary: "Sets keys of the cluster in freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: cluster, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterSettings"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/clusters/{cluster}/metrics:
    get:
      operationId: getClusterMetrics
      summary: "The cluster's metrics over time, for charts"
      x-role: read
      parameters:
        - {name: cluster, in: path, required: true, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, description: "A time, or how long ago such as 6h. Default 1h"}}
        - {name: until, in: query, schema: {type: string, description: "A time, or how long ago. Default now"}}
        - {name: points, in: query, schema: {type: integer, description: "The most points in a series. Default 120, at most 2500"}}
        - {name: flow, in: query, schema: {type: string, description: Leaves out the shares of other flows}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Chart"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/clusters/{cluster}/events:
    get:
      operationId: listClusterEvents
      summary: "The cluster's scaling and crashes, newest first"
      x-role: read
      parameters:
        - {name: cluster, in: path, required: true, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, description: "A time, or how long ago such as 6h. Default 1h"}}
        - {name: until, in: query, schema: {type: string, description: "A time, or how long ago. Default now"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/ClusterEventList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/notifications:
    get:
      operationId: listNotifications
      summary: "The receivers, and the newest 100 notifications"
      x-role: read
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Notifications"}}}}
        default: {$ref: "#/components/responses/Refused"}
    post:
      operationId: addReceiver
      summary: "Adds to `notify` in freshet.yaml, and applies the file"
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/notifications/{index}:
    put:
      operationId: replaceReceiver
      summary: "Replaces the receiver in freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: removeReceiver
      summary: "Removes the receiver from freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/notifications/{index}/test:
    post:
      operationId: testNotification
      summary: Sends a test to one receiver. 502 if that fails
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/reports:
    get:
      operationId: listReports
      summary: Where metrics are pushed
      x-role: read
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/ReportList"}}}}
        default: {$ref: "#/components/responses/Refused"}
    post:
      operationId: addReport
      summary: "Adds to `reports` in freshet.yaml, and applies the file"
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/reports/{index}:
    put:
      operationId: replaceReport
      summary: "Replaces the report in freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: removeReport
      summary: "Removes the report from freshet.yaml, and applies the file"
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/reports/{index}/test:
    post:
      operationId: testReport
      summary: "Pushes the metrics to one report's service now. 502 if that fails"
      x-role: admin
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/search:
    get:
      operationId: search
      summary: "Flows, tables, connections and clusters, by name or id"
      x-role: read
      parameters:
        - {name: q, in: query, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/SearchResults"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/lookups/{name}:
    get:
      operationId: getLookupRow
      summary: One row of a lookup
      x-role: lookup
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: key, in: query, required: true, schema: {type: array, items: {type: string}, description: Once for each column of the key}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/LookupRow"}}}}
        default: {$ref: "#/components/responses/Refused"}
    post:
      operationId: getLookupRows
      summary: Many rows of a lookup
      x-role: lookup
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/LookupKeys"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/LookupRows"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/query:
    post:
      operationId: query
      summary: "Runs one SELECT over the tables, within limits"
      x-role: read
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Query"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/QueryResult"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables:
    get:
      operationId: listTables
      summary: Every table
      x-role: read
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/TableList"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}:
    get:
      operationId: describeTable
      summary: "The table's columns, files and locations"
      x-role: read
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Table"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/history:
    get:
      operationId: getTableHistory
      summary: "The table's snapshots, oldest first"
      x-role: read
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/TableHistory"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/compact:
    post:
      operationId: compactTable
      summary: "Merges the table's small files"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/clean:
    post:
      operationId: cleanTable
      summary: "Expires the table's snapshots, and deletes orphan files"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/savepoint:
    post:
      operationId: makeSavepoint
      summary: "Keeps the table's rows and checkpoint under a name"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: name, in: query, schema: {type: string, description: "By default, a name is made from the time"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/savepoint/drop:
    post:
      operationId: dropSavepoint
      summary: "Drops a savepoint"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: name, in: query, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/restore:
    post:
      operationId: restoreTable
      summary: "Takes the table's rows and checkpoint back to an earlier state"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: name, in: query, schema: {type: string, description: "A savepoint, a snapshot's id, a time, or how long ago. By default, the newest savepoint"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/adopt:
    post:
      operationId: adoptTable
      summary: "Lets a flow go on in a table that another engine made"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: spark_checkpoint, in: query, schema: {type: string, description: "The folder of the Spark job's checkpoint, to take its offsets from"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/alter:
    post:
      operationId: alterTable
      summary: "Renames or drops columns, or changes their types"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: rename, in: query, schema: {type: array, items: {type: string}, description: OLD=NEW}}
        - {name: drop, in: query, schema: {type: array, items: {type: string}}}
        - {name: type, in: query, schema: {type: array, items: {type: string}, description: COLUMN=TYPE}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/drop:
    post:
      operationId: dropTable
      summary: "Deletes the table, with all that belongs to it"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/tables/{table}/register:
    post:
      operationId: registerTable
      summary: "Adds the table to the catalog again, from its files"
      x-role: admin
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: source, in: query, schema: {type: string, description: "The table's folder, or one of its metadata files. By default, its place in the lake"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/ingest:
    post:
      operationId: ingest
      summary: Adds what is new in a source to a table
      x-role: admin
      parameters:
        - {name: source, in: query, required: true, schema: {type: string}}
        - {name: table, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        "422": {description: The command failed, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/check:
    get:
      operationId: check
      summary: Validates the server's freshet.yaml
      x-role: admin
      parameters:
        - {name: connect, in: query, schema: {type: boolean, description: "Also try every connection and source, and the rights they need"}}
        - {name: no_secrets, in: query, schema: {type: boolean, description: "Ignore variables and secret files that are missing"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/test:
    get:
      operationId: test
      summary: "Runs the project's tests"
      x-role: admin
      parameters:
        - {name: file, in: query, schema: {type: array, items: {type: string}, description: "Some of tests/*.yaml. Default: all"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/TestRun"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/inspect:
    get:
      operationId: inspect
      summary: The fields of a source's first records
      x-role: admin
      parameters:
        - {name: source, in: query, required: true, schema: {type: string, description: "A flow, or a source as for ingest"}}
        - {name: records, in: query, schema: {type: integer, description: "Default 10000, at most 200000"}}
        - {name: members, in: query, schema: {type: boolean, description: "For a family, list what it finds instead"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Inspection"}, {$ref: "#/components/schemas/FoundMembers"}]}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/plan:
    get:
      operationId: plan
      summary: What the definition in force does to the tables that exist
      x-role: admin
      parameters:
        - {name: flows, in: query, schema: {type: array, items: {type: string}, description: "Only these, and what is made from them"}}
        - {name: sample, in: query, schema: {type: boolean, description: "Also try the flows on their sources' first records"}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/apply:
    post:
      operationId: apply
      summary: "Loads the server's freshet.yaml again. 422 if the file is invalid, and then nothing changes"
      x-role: admin
      parameters:
        - {name: dry_run, in: query, schema: {type: boolean, description: "Only show what would change"}}
        - {name: reset, in: query, schema: {type: boolean, description: Also make the resets that the plan names}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Applied"}}}}
        default: {$ref: "#/components/responses/Refused"}
  /api/v1/commands:
    post:
      operationId: runCommand
      summary: Runs a reading command for `--server`. `check`, `plan`, `test`, `inspect` and `preview` need the admin role
      x-role: read
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/CommandResult"}}}}
        default: {$ref: "#/components/responses/Refused"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Refused:
      description: "400 bad request, 401 no valid token, 403 not allowed, 404 no such thing, 409 conflict, 413 too large, 5xx try again"
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      required: [ok, error]
      properties:
        ok: {type: boolean}
        error: {type: string}
    Done:
      type: object
      required: [ok]
      properties:
        ok: {type: boolean}
    Session:
      type: object
      required: [role, tokens_required, version, project, catalog]
      properties:
        role: {type: string, enum: [lookup, read, admin]}
        tokens_required: {type: boolean}
        version: {type: string}
        project: {type: string, description: "The name of the project's folder"}
        catalog: {type: [string, "null"], description: "The connection that is the catalog of record, or null for the embedded one"}
    Status:
      type: string
      enum: [running, delayed, paused, failed]
    Cause:
      type: string
      enum: [none, paused, connection, errors, silent_source, volume, uneven_shards, skew, short_interval,
        cluster_limit, cluster_cpu, worker_crashes, slow_target, slow_catalog, table_service, stuck_input, slow_store,
        waiting, copying, needs_reset]
    Pending:
      type: object
      required: [records, bytes]
      properties:
        records: {type: [integer, "null"]}
        bytes: {type: [integer, "null"]}
    FlowSource:
      type: object
      required: [type, name]
      properties:
        type: {type: string, enum: [files, kafka, kinesis, flow, postgres, mysql]}
        name: {type: string, description: "A path, a topic, a stream, tables, or names of flows"}
    FlowTarget:
      type: object
      required: [type, name]
      properties:
        type: {type: string, enum: [table, lookup, postgres, kafka, files]}
        name: {type: string}
    Flow:
      type: object
      required: [id, name, table, status, delay_seconds, pending, lags, written, quarantined, late, failed_checks,
        matched, unmatched, last_error, note, records_per_second, cause, origin, catch_up_seconds, syncing_since,
        last_sync_at, next_sync_at, kind, from, to, inputs, joins, readers, connections, cluster, every_seconds,
        delay_threshold, shards, key, formats, publish_to, family, members, retained_wal_bytes, progress]
      properties:
        id: {type: [string, "null"], description: Null until it has made its table}
        name: {type: string}
        table: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        delay_seconds: {type: [number, "null"]}
        pending: {$ref: "#/components/schemas/Pending"}
        lags: {type: object, additionalProperties: {type: integer}, description: "Records, by partition"}
        retained_wal_bytes: {type: [integer, "null"], description: What PostgreSQL keeps for a family's slot}
        written: {type: integer}
        quarantined: {type: integer}
        late: {type: integer}
        failed_checks: {type: object, additionalProperties: {type: integer}}
        matched: {type: object, additionalProperties: {type: integer}, description: "Rows, by join"}
        unmatched: {type: object, additionalProperties: {type: integer}}
        last_error: {type: [string, "null"]}
        note: {type: [string, "null"]}
        records_per_second: {type: [number, "null"], description: "Over the last minute, or the last few syncs"}
        cause: {$ref: "#/components/schemas/Cause"}
        origin: {type: [string, "null"], description: Null when the cause is none}
        progress: {type: [number, "null"], description: "How far the flow's own copy, reset, rewind or backfill has got, from 0 to 1"}
        catch_up_seconds: {type: [number, "null"]}
        syncing_since: {type: [string, "null"], format: date-time}
        last_sync_at: {type: [string, "null"], format: date-time, description: "When the last sync ended"}
        next_sync_at: {type: [string, "null"], format: date-time}
        kind: {type: string, enum: [source, output, lookup], description: "A source reads from outside, and an output reads flows"}
        from: {$ref: "#/components/schemas/FlowSource"}
        to: {$ref: "#/components/schemas/FlowTarget"}
        inputs: {type: array, items: {type: string}, description: The flows that it reads}
        joins: {type: array, items: {type: string}, description: "The lookups and flows that it joins"}
        readers: {type: array, items: {type: string}, description: The flows that read or join it}
        connections: {type: array, items: {type: string}}
        cluster: {type: string}
        every_seconds: {type: number}
        delay_threshold: {type: [number, "null"]}
        shards: {type: [integer, "null"], description: Null for auto}
        key: {type: array, items: {type: string}, description: "The key columns of a lookup, an aggregate or upserts"}
        formats: {type: array, items: {type: string}}
        publish_to: {type: array, items: {type: string}}
        family: {type: [string, "null"], description: The family that it is a member of}
        members: {oneOf: [{$ref: "#/components/schemas/Members"}, {type: "null"}]}
    Members:
      description: "A family's members. The family's own status is the worst of theirs, its delay the longest, and its counts their sums"
      type: object
      required: [names, running, delayed, paused, failed]
      properties:
        names: {type: array, items: {type: string}}
        running: {type: integer}
        delayed: {type: integer}
        paused: {type: integer}
        failed: {type: integer}
    FlowList:
      type: object
      required: [flows]
      properties:
        name: {type: string, description: "The `name` parameter, if one was given"}
        flows: {type: array, items: {$ref: "#/components/schemas/Flow"}}
    Commit:
      type: object
      required: [number, started_at, finished_at, duration_seconds, catalog_seconds, shards, records, bytes]
      properties:
        number: {type: integer}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        duration_seconds: {type: number}
        catalog_seconds: {type: number}
        shards: {type: integer}
        records: {type: integer}
        bytes: {type: integer}
    Task:
      type: object
      required: [stage, worker, commit, finished_at, waited_seconds, duration_seconds, cpu_seconds, peak_memory,
        records, bytes]
      properties:
        stage: {type: string}
        worker: {type: string}
        commit: {type: integer}
        finished_at: {type: string, format: date-time}
        waited_seconds: {type: number}
        duration_seconds: {type: number}
        cpu_seconds: {type: number}
        peak_memory: {type: integer}
        records: {type: integer}
        bytes: {type: integer}
    Sync:
      type: object
      required: [triggered_at, finished_at, duration_seconds, records, bytes, written, quarantined, backlog, phase,
        seconds_by_phase, error, stopped, commits, tasks]
      properties:
        triggered_at: {type: string, format: date-time}
        finished_at: {type: [string, "null"], format: date-time, description: Null while it is open}
        duration_seconds: {type: number, description: "So far, if it is open"}
        records: {type: integer}
        bytes: {type: integer}
        written: {type: integer}
        quarantined: {type: integer}
        backlog: {oneOf: [{$ref: "#/components/schemas/Pending"}, {type: "null"}], description: "What was pending when the sync was triggered"}
        phase: {type: string, description: "The phase that the sync is in, or failed in"}
        seconds_by_phase: {type: object, additionalProperties: {type: number}, description: "source, lookups, tasks, catalog, services, target"}
        error: {type: [string, "null"]}
        stopped: {type: boolean, description: "Whether a pause, a new definition or the server's shutdown stopped the sync"}
        commits: {type: array, items: {$ref: "#/components/schemas/Commit"}, description: The newest 100}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}, description: The newest 200}
    SyncList:
      type: object
      required: [syncs]
      properties:
        syncs: {type: array, items: {$ref: "#/components/schemas/Sync"}}
    ErrorGroup:
      type: object
      required: [message, phase, count, first_at, last_at, continuous]
      properties:
        message: {type: string, description: "The newest message of the group"}
        phase: {type: string}
        count: {type: integer}
        first_at: {type: string, format: date-time}
        last_at: {type: string, format: date-time}
        continuous: {type: boolean, description: "It is still failing, and more than in passing"}
    ErrorList:
      type: object
      required: [errors]
      properties:
        errors: {type: array, items: {$ref: "#/components/schemas/ErrorGroup"}}
    Diagnosis:
      type: object
      required: [flow, delay_seconds, origin, path, cause, summary, evidence, advice, setting, connection,
        catch_up_seconds, never_catches_up]
      properties:
        flow: {type: string}
        delay_seconds: {type: [number, "null"]}
        origin: {type: string, description: The flow itself when the cause is none}
        path: {type: array, items: {type: string}, description: From the flow back to the origin}
        cause: {$ref: "#/components/schemas/Cause"}
        summary: {type: string}
        evidence: {type: array, items: {type: string}}
        advice: {type: string}
        setting: {type: [string, "null"], description: The key of freshet.yaml to change}
        value: {type: [string, "null"], description: "The value to give `setting`, if that is all the advice"}
        command: {type: [string, "null"], enum: [resume, reset, switch, null], description: "The command to run on the origin, if that is the advice"}
        connection: {type: [string, "null"], description: "The connection that is broken"}
        input: {type: [string, "null"], description: The file that is stuck}
        progress: {type: [number, "null"], description: "How far a copy or a command has got, from 0 to 1"}
        catch_up_seconds: {type: [number, "null"], description: "Null if unknown, or never"}
        never_catches_up: {type: boolean}
    DiagnosisList:
      type: object
      required: [flows]
      properties:
        flows: {type: array, items: {$ref: "#/components/schemas/Diagnosis"}}
        members: {type: array, items: {type: string}, description: "The flows that are members of a family, and are covered by its diagnosis"}
    Series:
      description: "A flow has sync_seconds, delay_seconds, pending_records, pending_bytes, records_per_second, bytes_per_second, errors, and with labels stage_delay_seconds, stage_records_per_second and lag. A cluster has units, max_units, busy, backlog, cpu, utilization (busy units over max_units), crashes, and with labels share (of max_units) and memory_bytes."
      type: object
      required: [name, label, values]
      properties:
        name: {type: string}
        label: {type: [string, "null"], description: "The stage, partition, flow or worker slot"}
        values: {type: array, items: {type: [number, "null"]}, description: One for each time}
    Chart:
      type: object
      required: [step_seconds, times, series]
      properties:
        step_seconds: {type: number}
        times: {type: array, items: {type: string, format: date-time}, description: The start of each step}
        series: {type: array, items: {$ref: "#/components/schemas/Series"}}
    Audit:
      type: object
      required: [ok, read, written, quarantined, filtered, skipped, rows, removed, stale, late, failed_checks,
        matched, unmatched, commits_checked, other_engines_rows, problems]
      properties:
        ok: {type: boolean}
        read: {type: integer}
        written: {type: integer}
        quarantined: {type: integer}
        filtered: {type: integer}
        skipped: {type: integer}
        rows: {type: integer}
        removed: {type: integer}
        stale: {type: integer}
        late: {type: integer}
        failed_checks: {type: object, additionalProperties: {type: integer}}
        matched: {type: object, additionalProperties: {type: integer}}
        unmatched: {type: object, additionalProperties: {type: integer}}
        commits_checked: {type: integer}
        other_engines_rows: {type: integer, description: Rows that other engines have added}
        problems: {type: array, items: {type: string}}
        members: {type: object, additionalProperties: {$ref: "#/components/schemas/Audit"}, description: "For a family, the audit of each member"}
    TestResult:
      type: object
      required: [file, name, ok, differences]
      properties:
        file: {type: string}
        name: {type: string}
        ok: {type: boolean}
        differences: {type: array, items: {type: string}, description: The lines that the command prints}
    TestRun:
      type: object
      required: [ok, tests]
      properties:
        ok: {type: boolean}
        tests: {type: array, items: {$ref: "#/components/schemas/TestResult"}}
    InspectedField:
      type: object
      required: [name, type, present, kinds, examples]
      properties:
        name: {type: string, description: "The field's path, with dots between its parts"}
        type: {type: [string, "null"], description: "The type that a table would give the field"}
        present: {type: number, description: "The share of the records that have it, from 0 to 1"}
        kinds: {type: object, additionalProperties: {type: integer}, description: "The number of values of each JSON type"}
        examples: {type: array, items: {}}
    Inspection:
      type: object
      required: [records, unreadable, fields, clashes, likely_keys, likely_times]
      properties:
        records: {type: integer}
        unreadable: {type: integer}
        fields: {type: array, items: {$ref: "#/components/schemas/InspectedField"}}
        clashes: {type: array, items: {type: string}}
        likely_keys: {type: array, items: {type: string}}
        likely_times: {type: array, items: {type: string}}
    FoundMembers:
      type: object
      required: [members]
      properties:
        members: {type: array, items: {type: string}}
    LogLine:
      type: object
      required: [at, flow, level, message]
      properties:
        at: {type: string, format: date-time}
        flow: {type: string, description: "The flow that was asked for, or one of its members"}
        level: {type: string, enum: [info, warning, error]}
        message: {type: string}
    LogLines:
      type: object
      required: [lines]
      properties:
        lines: {type: array, items: {$ref: "#/components/schemas/LogLine"}}
    Operation:
      type: object
      required: [subject, at, who, command, arguments, ok, error]
      properties:
        subject: {type: [string, "null"], description: A flow or a table. Null for the whole project}
        at: {type: string, format: date-time}
        who: {type: string}
        command: {type: string}
        arguments: {type: string}
        ok: {type: boolean}
        error: {type: [string, "null"]}
    OperationList:
      type: object
      required: [operations]
      properties:
        operations: {type: array, items: {$ref: "#/components/schemas/Operation"}}
    Outcome:
      type: object
      required: [ok, error, commits, read, written, quarantined, filtered, skipped, rows, removed, stale, late,
        failed_checks, matched, unmatched, done, savepoint, warnings]
      properties:
        ok: {type: boolean}
        error: {type: [string, "null"]}
        fault:
          type: [string, "null"]
          enum: [invalid, not_found, transient, exhausted, cancelled, conflict, outcome_unknown, internal, null]
          description: The kind of the error
        commits: {type: integer}
        read: {type: integer}
        written: {type: integer}
        quarantined: {type: integer}
        filtered: {type: integer}
        skipped: {type: integer}
        rows: {type: integer}
        removed: {type: integer}
        stale: {type: integer}
        late: {type: integer}
        failed_checks: {type: object, additionalProperties: {type: integer}}
        matched: {type: object, additionalProperties: {type: integer}}
        unmatched: {type: object, additionalProperties: {type: integer}}
        done: {type: array, items: {type: string}}
        savepoint: {type: [string, "null"]}
        warnings: {type: array, items: {type: string}}
    PreviewStep:
      type: object
      required: [step, count, types, rows]
      properties:
        types: {type: object, additionalProperties: {type: string}, description: By column}
        step: {type: string}
        count: {type: integer}
        rows: {type: array, items: {type: object, additionalProperties: {}}}
    InvalidRecord:
      type: object
      required: [position, rule, error]
      properties:
        position: {type: string}
        rule: {type: string}
        error: {type: string}
    Preview:
      type: object
      required: [steps, invalid]
      properties:
        steps: {type: array, items: {$ref: "#/components/schemas/PreviewStep"}}
        invalid: {type: array, items: {$ref: "#/components/schemas/InvalidRecord"}}
    QuarantineReason:
      type: object
      required: [flow, count, rule, error, position, first_at, last_at]
      properties:
        flow: {type: string, description: "The flow that was asked for, or one of its members"}
        count: {type: integer}
        rule: {type: [string, "null"]}
        error: {type: [string, "null"]}
        position: {type: [string, "null"]}
        first_at: {type: [string, "null"], format: date-time}
        last_at: {type: [string, "null"], format: date-time}
    Quarantine:
      type: object
      required: [table, records, reasons]
      properties:
        table: {type: [string, "null"], description: Null for a family of topics or folders}
        records: {type: integer}
        reasons: {type: array, items: {$ref: "#/components/schemas/QuarantineReason"}}
    Connection:
      type: object
      required: [name, type, address, is_lake_default, healthy, answers, error, checked_at, last_error, last_error_at, flows]
      properties:
        name: {type: string, description: "`lake` stands for the lake when that names no connection"}
        type: {type: string}
        address: {type: string, description: Without secrets}
        is_lake_default: {type: boolean}
        healthy: {type: [boolean, "null"], description: Null until it has been tried}
        answers: {type: [boolean, "null"], description: False if the last try got no answer within 5 seconds}
        error: {type: [string, "null"], description: "The error of the last try"}
        checked_at: {type: [string, "null"], format: date-time}
        last_error: {type: [string, "null"], description: "Kept after the connection has recovered"}
        last_error_at: {type: [string, "null"], format: date-time}
        flows: {type: array, items: {type: string}}
    ConnectionList:
      type: object
      required: [connections]
      properties:
        connections: {type: array, items: {$ref: "#/components/schemas/Connection"}}
    Worker:
      type: object
      required: [id, slot, flow, memory]
      properties:
        id: {type: string}
        slot: {type: integer}
        flow: {type: [string, "null"]}
        memory: {type: integer}
    ClusterShare:
      type: object
      required: [name, running, waiting, unit_hours]
      properties:
        name: {type: string}
        running: {type: integer}
        waiting: {type: integer}
        unit_hours: {type: number}
    Cluster:
      type: object
      required: [name, min_units, max_units, unit_memory, scaling, locked, ray, units, busy, backlog, cpu,
        unit_hours, error, workers, flows]
      properties:
        name: {type: string}
        min_units: {type: integer}
        max_units: {type: integer}
        unit_memory: {type: integer}
        scaling: {type: string, enum: [low_cost, low_latency, consistent_low_latency, none]}
        locked: {type: boolean}
        ray: {type: [string, "null"]}
        units: {type: integer}
        busy: {type: integer}
        backlog: {type: integer}
        cpu: {type: number, description: From 0 to 1}
        unit_hours: {type: number}
        error: {type: [string, "null"]}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
        flows: {type: array, items: {$ref: "#/components/schemas/ClusterShare"}}
    ClusterList:
      type: object
      required: [clusters]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
    ClusterEvent:
      type: object
      required: [at, type, reason, from_units, to_units, flow, worker]
      properties:
        at: {type: string, format: date-time}
        type: {type: string, enum: [scaled, at_limit, crashed, out_of_memory, hung]}
        reason: {type: string}
        from_units: {type: integer}
        to_units: {type: integer}
        flow: {type: [string, "null"]}
        worker: {type: [string, "null"]}
    ClusterEventList:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/ClusterEvent"}}
    Receiver:
      type: object
      required: [index, type, target, waiting, last_sent_at, last_error]
      properties:
        index: {type: integer}
        type: {type: string, enum: [webhook, slack, email]}
        target: {type: string, description: Without secrets}
        waiting: {type: integer}
        last_sent_at: {type: [string, "null"], format: date-time}
        last_error: {type: [string, "null"]}
    Notification:
      description: Also the body that a webhook gets
      type: object
      required: [event, flow, flows, at, summary, alert, why]
      properties:
        event: {type: string, enum: [delayed, recovered, failed, alert, test]}
        flow: {type: string}
        flows: {type: array, items: {type: string}, description: "All the flows that are held up"}
        at: {type: string, format: date-time}
        summary: {type: string}
        alert: {type: [string, "null"], description: "delay, silent_for, quarantined, retained_wal or diverged"}
        why: {oneOf: [{$ref: "#/components/schemas/Diagnosis"}, {type: "null"}]}
    Notifications:
      type: object
      required: [receivers, notifications]
      properties:
        receivers: {type: array, items: {$ref: "#/components/schemas/Receiver"}}
        notifications: {type: array, items: {$ref: "#/components/schemas/Notification"}}
    Report:
      type: object
      required: [index, type, target, every_seconds, last_sent_at, last_error]
      properties:
        index: {type: integer}
        type: {type: string, enum: [statsd, otlp, influxdb, cloudwatch]}
        target: {type: string}
        every_seconds: {type: number}
        last_sent_at: {type: [string, "null"], format: date-time}
        last_error: {type: [string, "null"]}
    ReportList:
      type: object
      required: [reports]
      properties:
        reports: {type: array, items: {$ref: "#/components/schemas/Report"}}
    SearchResult:
      type: object
      required: [type, name, id, flow]
      properties:
        type: {type: string, enum: [flow, table, connection, cluster]}
        name: {type: string}
        id: {type: [string, "null"]}
        flow: {type: [string, "null"], description: "The flow that writes the table"}
    SearchResults:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/SearchResult"}}
    LookupRow:
      type: object
      required: [row, as_of]
      properties:
        row: {oneOf: [{type: object, additionalProperties: {}}, {type: "null"}]}
        as_of: {type: [string, "null"], format: date-time}
    LookupKeys:
      type: object
      required: [keys]
      properties:
        keys: {type: array, items: {type: array, items: {}}}
    LookupRows:
      type: object
      required: [rows, as_of]
      properties:
        rows: {type: array, items: {oneOf: [{type: object, additionalProperties: {}}, {type: "null"}]}}
        as_of: {type: [string, "null"], format: date-time}
    Query:
      type: object
      required: [sql]
      properties:
        sql: {type: string}
        at: {type: string, description: "A savepoint, a time, or how long ago"}
    Column:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string}
    QueryResult:
      type: object
      required: [columns, rows, truncated]
      properties:
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        rows: {type: array, items: {type: array, items: {type: [string, "null"]}}, description: Values as text}
        truncated: {type: boolean, description: "There are more than the 1,000 rows here"}
    TableSummary:
      type: object
      required: [name, rows, files, bytes, changed_at, location, metadata_location]
      properties:
        name: {type: string}
        rows: {type: [integer, "null"]}
        files: {type: [integer, "null"]}
        bytes: {type: [integer, "null"]}
        changed_at: {type: [string, "null"], format: date-time}
        location: {type: string}
        metadata_location: {type: string}
    TableList:
      type: object
      required: [tables]
      properties:
        tables: {type: array, items: {$ref: "#/components/schemas/TableSummary"}}
    FileHealth:
      type: object
      required: [data_files, small_files, delete_files, median_bytes]
      properties:
        data_files: {type: integer}
        small_files: {type: integer, description: Under 16 MiB}
        delete_files: {type: integer}
        median_bytes: {type: [integer, "null"]}
    Table:
      type: object
      required: [name, rows, files, bytes, changed_at, location, metadata_location, delta_location, hudi_location,
        snapshots, savepoints, partition_by, columns, file_health]
      properties:
        name: {type: string}
        rows: {type: [integer, "null"]}
        files: {type: [integer, "null"]}
        bytes: {type: [integer, "null"]}
        changed_at: {type: [string, "null"], format: date-time}
        location: {type: string}
        metadata_location: {type: string}
        delta_location: {type: [string, "null"]}
        hudi_location: {type: [string, "null"]}
        snapshots: {type: integer}
        savepoints: {type: array, items: {type: string}}
        partition_by: {type: array, items: {type: string}}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        file_health: {oneOf: [{$ref: "#/components/schemas/FileHealth"}, {type: "null"}]}
    Snapshot:
      type: object
      required: [id, time, by, rows, files, current, savepoints]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        by: {type: string}
        rows: {type: [integer, "null"]}
        files: {type: [integer, "null"]}
        current: {type: boolean}
        savepoints: {type: array, items: {type: string}}
    TableHistory:
      type: object
      required: [snapshots]
      properties:
        snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}
    Finding:
      type: object
      required: [message, file, line, column]
      properties:
        file: {type: [string, "null"]}
        message: {type: string}
        line: {type: [integer, "null"]}
        column: {type: [integer, "null"]}
    Findings:
      type: object
      required: [ok, errors, warnings]
      properties:
        ok: {type: boolean}
        errors: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        plan: {type: array, items: {$ref: "#/components/schemas/Effect"}, description: "For a draft, what applying it would do"}
        needs_confirming: {type: boolean, description: "The draft rewrites a table or stops a flow, and is applied only with `confirmed`"}
    Draft:
      type: object
      required: [text, version]
      properties:
        text: {type: string, description: "YAML: what stands under the flow's name"}
        version: {type: [string, "null"], description: "The version of the text that the draft began from. Null for a new flow"}
        confirmed: {type: boolean, description: "Apply the draft whatever its plan says"}
    FlowSettings:
      description: "Keys of a flow, written as in freshet.yaml. Null removes a key"
      type: object
      properties:
        every: {type: [string, "null"]}
        shards: {type: [string, integer, "null"]}
        delay_threshold: {type: [string, number, "null"]}
    ClusterSettings:
      type: object
      properties:
        min_units: {type: integer}
        max_units: {type: integer}
        scaling: {type: string, enum: [low_cost, low_latency, consistent_low_latency, none]}
        locked: {type: boolean}
    Entry:
      description: "A connection, a receiver or a report, written as in freshet.yaml"
      type: object
      additionalProperties: {}
    Effect:
      type: object
      required: [name, effect, reason]
      properties:
        name: {type: string}
        effect: {type: string, enum: [none, new, removed, new_rows, rewrite, reset, refused]}
        reason: {type: string}
        can_switch: {type: boolean, description: "The change is refused until `freshet switch` is run"}
    Plan:
      type: object
      required: [flows]
      properties:
        flows: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        sample: {$ref: "#/components/schemas/Findings"}
    Applied:
      type: object
      required: [ok, dry_run, added, changed, removed, settings, warnings]
      properties:
        ok: {type: boolean}
        dry_run: {type: boolean}
        added: {type: array, items: {type: string}}
        changed: {type: array, items: {type: string}}
        removed: {type: array, items: {type: string}}
        plan: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        done: {type: array, items: {type: string}}
        settings: {type: array, items: {type: string}, description: The other sections that differ}
        warnings: {type: array, items: {type: string}, description: What removed flows leave behind at their sources}
    Command:
      type: object
      required: [command]
      properties:
        command: {type: string, description: Such as `table list`}
        options: {type: object, additionalProperties: {}}
    CommandResult:
      type: object
      required: [exit, stdout, stderr]
      properties:
        exit: {type: integer}
        stdout: {type: string}
        stderr: {type: string}
