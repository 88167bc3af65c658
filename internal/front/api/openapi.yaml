openapi: 3.0.3
info:
  title: vowq
  version: '1'
  description: |
    The native API of the vowq message queue. A 2xx answer to a change means that it is on disk.
    Unknown JSON fields and query parameters are errors. Replies may gain fields.
    Batches, receives, deletes and extensions also have a binary form, `application/vnd.vowq.compact`: see docs/binary.md.
    Each operation's `x-right` is what a key needs on the name in its path; `admin` covers the others.
servers:
  - url: /
security:
  - {}
  - key: []
tags:
  - name: queues
  - name: topics
    description: A topic copies each message to every subscribed queue, and keeps messages while it is paused or has none.
  - name: schedules
    description: A schedule sends a message at set times. Its right is needed on the queue or topic that it sends to.
  - name: meta

paths:
  /v1/queues:
    get:
      operationId: listQueues
      tags: [queues]
      summary: List the queues that the key may see, by name
      x-right: any
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/afterName'}
        - {$ref: '#/components/parameters/listLimit'}
      responses:
        '200': {$ref: '#/components/responses/Queues'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}:
    parameters:
      - {$ref: '#/components/parameters/name'}
    put:
      operationId: createQueue
      tags: [queues]
      summary: Create a queue
      description: 200 if it exists with the settings that the request names, and `conflict` if with others.
      x-right: admin
      requestBody: {$ref: '#/components/requestBodies/Change'}
      responses:
        '200': {$ref: '#/components/responses/Info'}
        '201': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
    get:
      operationId: showQueue
      tags: [queues]
      summary: Describe a queue
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      operationId: setQueue
      tags: [queues]
      summary: Change the settings that the request names
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/dryRun'}
      requestBody: {$ref: '#/components/requestBodies/Change'}
      responses:
        '200': {$ref: '#/components/responses/InfoOrMatched'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: deleteQueue
      tags: [queues]
      summary: Delete a queue with its messages
      description: The dead-letter queue of another queue gets `conflict`.
      x-right: admin
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/pause:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: pauseQueue
      tags: [queues]
      summary: Stop deliveries; sends go on
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/resume:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: resumeQueue
      tags: [queues]
      summary: Deliver again
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/purge:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: purgeQueue
      tags: [queues]
      summary: Remove every message, or those that a filter finds
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/forgetKeys'}
        - {$ref: '#/components/parameters/dryRun'}
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
      requestBody: {$ref: '#/components/requestBodies/Selection'}
      responses:
        '200': {$ref: '#/components/responses/Purged'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/messages:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: sendToQueue
      tags: [queues]
      summary: Send the request's body as one message
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/idempotencyKey'}
        - {$ref: '#/components/parameters/delay'}
        - {$ref: '#/components/parameters/at'}
        - {$ref: '#/components/parameters/group'}
        - {$ref: '#/components/parameters/priority'}
        - {$ref: '#/components/parameters/unique'}
        - {$ref: '#/components/parameters/ifPending'}
        - {$ref: '#/components/parameters/maxWait'}
        - {$ref: '#/components/parameters/attribute'}
      requestBody: {$ref: '#/components/requestBodies/Raw'}
      responses:
        '200': {$ref: '#/components/responses/Sent'}
        default: {$ref: '#/components/responses/Failure'}
    get:
      operationId: peekQueue
      tags: [queues]
      summary: List messages in their order of arrival, changing nothing
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
        - {$ref: '#/components/parameters/afterPage'}
        - {$ref: '#/components/parameters/peekLimit'}
      responses:
        '200': {$ref: '#/components/responses/Peeked'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/batch:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: sendBatchToQueue
      tags: [queues]
      summary: Send up to 1,000 messages, all or none
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/requestKey'}
      requestBody: {$ref: '#/components/requestBodies/Batch'}
      responses:
        '200': {$ref: '#/components/responses/BatchSent'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/messages/{id}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/id'}
    get:
      operationId: showMessage
      tags: [queues]
      summary: Show a message in any state, or how it ended
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/sequence'}
        - {$ref: '#/components/parameters/waitForEnd'}
      responses:
        '200': {$ref: '#/components/responses/Delivery'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: cancelInQueue
      tags: [queues]
      summary: Remove a message by its id, in whatever state
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/sequence'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      operationId: moveMessage
      tags: [queues]
      summary: Move a message that is not in flight to another time
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/sequence'}
      requestBody: {$ref: '#/components/requestBodies/When'}
      responses:
        '200': {$ref: '#/components/responses/Pending'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/unique/{value}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/value'}
    get:
      operationId: showUnique
      tags: [queues]
      summary: Say where the newest message of a unique value stands
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/group'}
      responses:
        '200': {$ref: '#/components/responses/Pending'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      operationId: moveUnique
      tags: [queues]
      summary: Move the newest message of a unique value to another time
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/group'}
      requestBody: {$ref: '#/components/requestBodies/When'}
      responses:
        '200': {$ref: '#/components/responses/Pending'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: cancelUnique
      tags: [queues]
      summary: Remove every message of a unique value, held ones too
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/group'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/groups:
    parameters:
      - {$ref: '#/components/parameters/name'}
    get:
      operationId: listGroups
      tags: [queues]
      summary: List the groups, the largest backlog first
      description: Empty groups that have an override come last.
      x-right: any
      parameters:
        - {$ref: '#/components/parameters/afterPage'}
        - {$ref: '#/components/parameters/groupLimit'}
      responses:
        '200': {$ref: '#/components/responses/Groups'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/groups/{group}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/groupName'}
    get:
      operationId: showGroup
      tags: [queues]
      summary: Describe a group, which need not have messages
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/GroupInfo'}
        default: {$ref: '#/components/responses/Failure'}
    put:
      operationId: overrideGroup
      tags: [queues]
      summary: Replace a group's override
      x-right: admin
      requestBody: {$ref: '#/components/requestBodies/GroupOverride'}
      responses:
        '200': {$ref: '#/components/responses/GroupInfo'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      operationId: changeGroup
      tags: [queues]
      summary: Change a part of a group's override
      x-right: admin
      requestBody: {$ref: '#/components/requestBodies/GroupChange'}
      responses:
        '200': {$ref: '#/components/responses/GroupInfo'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: resetGroup
      tags: [queues]
      summary: Remove a group's override, and end a pause that a release began
      x-right: admin
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/reject:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: reject
      tags: [queues]
      summary: Give up on received messages that can never succeed
      description: They go to the dead-letter queue now, or leave as `rejected` if the queue names none.
      x-right: receive
      requestBody: {$ref: '#/components/requestBodies/Rejection'}
      responses:
        '200': {$ref: '#/components/responses/Settled'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/receive:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: receive
      tags: [queues]
      summary: Hold ready messages until a deadline
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/max'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/visibility'}
        - {$ref: '#/components/parameters/onePerGroup'}
        - {$ref: '#/components/parameters/worker'}
        - name: Vowq-Receive-Id
          in: header
          description: A random name of up to 64 bytes, by which `endReceive` can end the wait.
          schema: {type: string, maxLength: 64}
      responses:
        '200': {$ref: '#/components/responses/Received'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/receives/{receive}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - name: receive
        in: path
        required: true
        description: The receive's `Vowq-Receive-Id`.
        schema: {type: string, maxLength: 64}
    delete:
      operationId: endReceive
      tags: [queues]
      summary: Make a waiting receive answer at once, with whatever it already holds
      description: >-
        Takes the access key that made the receive. `not_found` means that the receive has answered or has not yet
        arrived, so repeat this call until the receive has answered.
      x-right: receive
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/delete:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: delete
      tags: [queues]
      summary: Delete received messages
      x-right: receive
      requestBody: {$ref: '#/components/requestBodies/Deletion'}
      responses:
        '200': {$ref: '#/components/responses/Settled'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/release:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: release
      tags: [queues]
      summary: Give received messages back
      x-right: receive
      requestBody: {$ref: '#/components/requestBodies/Release'}
      responses:
        '200': {$ref: '#/components/responses/Settled'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/extend:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: extend
      tags: [queues]
      summary: Restart the deadline of received messages
      x-right: receive
      requestBody: {$ref: '#/components/requestBodies/Extension'}
      responses:
        '200': {$ref: '#/components/responses/Settled'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/receipts/{receipt}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/receipt'}
    delete:
      operationId: deleteOne
      tags: [queues]
      summary: Delete one received message
      description: 204 also if the message has already left, and `stale_receipt` if it was delivered again.
      x-right: receive
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/redrive:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: startRedrive
      tags: [queues]
      summary: Start moving the ready messages to another queue, with their attempts reset
      description: Also takes the send right on `to`, or without `to` on all names.
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/dryRun'}
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
      requestBody: {$ref: '#/components/requestBodies/RedriveOrder'}
      responses:
        '200': {$ref: '#/components/responses/Matched'}
        '202': {$ref: '#/components/responses/Redrive'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: cancelRedrive
      tags: [queues]
      summary: Stop the running redrive
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Redrive'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/reasons:
    parameters:
      - {$ref: '#/components/parameters/name'}
    get:
      operationId: countReasons
      tags: [queues]
      summary: Count the messages by the reason of their last error
      description: A page covers up to 100,000 messages or 1,000 reasons. Add up the pages.
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
        - {$ref: '#/components/parameters/afterPage'}
      responses:
        '200':
          description: The reasons of one page, the most common first.
          content: {application/json: {schema: {$ref: '#/components/schemas/Reasons'}}}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/history:
    parameters:
      - {$ref: '#/components/parameters/name'}
    get:
      operationId: searchHistory
      tags: [queues]
      summary: List the messages that have left, newest first
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/outcome'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
        - {$ref: '#/components/parameters/afterPage'}
        - {$ref: '#/components/parameters/peekLimit'}
      responses:
        '200': {$ref: '#/components/responses/Peeked'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: eraseHistory
      tags: [queues]
      summary: Erase the entries that a filter finds
      description: The filter is required. It may also come in a body, as for a purge.
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/dryRun'}
        - {$ref: '#/components/parameters/outcome'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
      responses:
        '200': {$ref: '#/components/responses/Erased'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/queues/{name}/replay:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: startReplay
      tags: [queues]
      summary: Start sending copies of what the history holds, oldest first
      description: Needs `history_bodies`. Also takes the send right on `to`.
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/dryRun'}
        - {$ref: '#/components/parameters/outcome'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
      requestBody: {$ref: '#/components/requestBodies/RedriveOrder'}
      responses:
        '200': {$ref: '#/components/responses/Matched'}
        '202': {$ref: '#/components/responses/Redrive'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: cancelReplay
      tags: [queues]
      summary: Stop the running replay
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Redrive'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics:
    get:
      operationId: listTopics
      tags: [topics]
      summary: List the topics that the key may see, by name
      x-right: any
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/afterName'}
        - {$ref: '#/components/parameters/listLimit'}
      responses:
        '200': {$ref: '#/components/responses/Topics'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}:
    parameters:
      - {$ref: '#/components/parameters/name'}
    put:
      operationId: createTopic
      tags: [topics]
      summary: Create a topic
      description: 200 if it exists with the settings that the request names, and `conflict` if with others.
      x-right: admin
      requestBody: {$ref: '#/components/requestBodies/Change'}
      responses:
        '200': {$ref: '#/components/responses/Info'}
        '201': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
    get:
      operationId: showTopic
      tags: [topics]
      summary: Describe a topic
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      operationId: setTopic
      tags: [topics]
      summary: Change the settings that the request names
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/dryRun'}
      requestBody: {$ref: '#/components/requestBodies/Change'}
      responses:
        '200': {$ref: '#/components/responses/InfoOrMatched'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: deleteTopic
      tags: [topics]
      summary: Delete a topic with its messages
      x-right: admin
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/pause:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: pauseTopic
      tags: [topics]
      summary: Stop deliveries; sends go on
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/resume:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: resumeTopic
      tags: [topics]
      summary: Deliver again
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Info'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/purge:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: purgeTopic
      tags: [topics]
      summary: Remove every message, or those that a filter finds
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/forgetKeys'}
        - {$ref: '#/components/parameters/dryRun'}
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
      requestBody: {$ref: '#/components/requestBodies/Selection'}
      responses:
        '200': {$ref: '#/components/responses/Purged'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/messages:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: sendToTopic
      tags: [topics]
      summary: Send the request's body as one message
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/idempotencyKey'}
        - {$ref: '#/components/parameters/delay'}
        - {$ref: '#/components/parameters/at'}
        - {$ref: '#/components/parameters/group'}
        - {$ref: '#/components/parameters/priority'}
        - {$ref: '#/components/parameters/unique'}
        - {$ref: '#/components/parameters/ifPending'}
        - {$ref: '#/components/parameters/maxWait'}
        - {$ref: '#/components/parameters/attribute'}
      requestBody: {$ref: '#/components/requestBodies/Raw'}
      responses:
        '200': {$ref: '#/components/responses/Sent'}
        default: {$ref: '#/components/responses/Failure'}
    get:
      operationId: peekTopic
      tags: [topics]
      summary: List messages in their order of arrival, changing nothing
      x-right: receive
      parameters:
        - {$ref: '#/components/parameters/state'}
        - {$ref: '#/components/parameters/filterID'}
        - {$ref: '#/components/parameters/filterKey'}
        - {$ref: '#/components/parameters/filterUnique'}
        - {$ref: '#/components/parameters/filterGroup'}
        - {$ref: '#/components/parameters/failed'}
        - {$ref: '#/components/parameters/since'}
        - {$ref: '#/components/parameters/until'}
        - {$ref: '#/components/parameters/filterAttribute'}
        - {$ref: '#/components/parameters/error'}
        - {$ref: '#/components/parameters/text'}
        - {$ref: '#/components/parameters/any'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/source'}
        - {$ref: '#/components/parameters/afterPage'}
        - {$ref: '#/components/parameters/peekLimit'}
      responses:
        '200': {$ref: '#/components/responses/Peeked'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/batch:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: sendBatchToTopic
      tags: [topics]
      summary: Send up to 1,000 messages, all or none
      x-right: send
      parameters:
        - {$ref: '#/components/parameters/requestKey'}
      requestBody: {$ref: '#/components/requestBodies/Batch'}
      responses:
        '200': {$ref: '#/components/responses/BatchSent'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/messages/{id}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/id'}
    delete:
      operationId: cancelInTopic
      tags: [topics]
      summary: Remove a message by its id, in whatever state
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/sequence'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/topics/{name}/subscriptions/{queue}:
    parameters:
      - {$ref: '#/components/parameters/name'}
      - {$ref: '#/components/parameters/queue'}
    put:
      operationId: subscribe
      tags: [topics]
      summary: Copy the topic's messages to a queue
      description: Also takes the admin right on the queue.
      x-right: receive
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: unsubscribe
      tags: [topics]
      summary: End a subscription, if there is one
      description: Also takes the admin right on the queue.
      x-right: receive
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/cluster:
    get:
      operationId: showCluster
      tags: [meta]
      summary: The cluster as this node sees it
      description: A lone broker has no name, no leader and no members.
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/Cluster'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/cluster/members/{node}:
    parameters:
      - {name: node, in: path, required: true, schema: {type: string}}
    put:
      operationId: addMember
      tags: [meta]
      summary: Let a node in, or record its new address
      description: The right is needed on all names.
      x-right: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [address]
              properties:
                address: {type: string, description: 'HOST:PORT, where the other nodes reach it.'}
      responses:
        '200': {$ref: '#/components/responses/Cluster'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: removeMember
      tags: [meta]
      summary: Take a node out, unless the rest would have no majority running
      description: The right is needed on all names.
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Cluster'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/cluster/transfer:
    post:
      operationId: transferLeadership
      tags: [meta]
      summary: Hand the leadership to another node
      description: The right is needed on all names.
      x-right: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                to: {type: string, description: The default is the node that is furthest along.}
      responses:
        '200': {$ref: '#/components/responses/Cluster'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/backup:
    get:
      operationId: backup
      tags: [meta]
      summary: Take a consistent copy of all that the broker holds
      description: The right is needed on all names.
      x-right: admin
      responses:
        '200': {description: An archive for `vowq restore`., content: {application/x-tar: {}}}
        default: {$ref: '#/components/responses/Failure'}
  /v1/schedules:
    get:
      operationId: listSchedules
      tags: [schedules]
      summary: List the schedules on whose target the key has the admin right
      x-right: any
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/afterName'}
        - {$ref: '#/components/parameters/scheduleLimit'}
      responses:
        '200': {$ref: '#/components/responses/Schedules'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/schedules/{name}:
    parameters:
      - {$ref: '#/components/parameters/name'}
    put:
      operationId: putSchedule
      tags: [schedules]
      summary: Create a schedule or change its plan
      description: The same plan again changes nothing.
      x-right: admin
      requestBody: {$ref: '#/components/requestBodies/Plan'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        '201': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Failure'}
    get:
      operationId: showSchedule
      tags: [schedules]
      summary: Describe a schedule
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/afterTime'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: deleteSchedule
      tags: [schedules]
      summary: Delete a schedule
      x-right: admin
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/schedules/{name}/pause:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: pauseSchedule
      tags: [schedules]
      summary: Stop sending
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/schedules/{name}/resume:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: resumeSchedule
      tags: [schedules]
      summary: Go on from now, without catching up
      x-right: admin
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/schedules/{name}/run:
    parameters:
      - {$ref: '#/components/parameters/name'}
    post:
      operationId: runSchedule
      tags: [schedules]
      summary: Send its message now, apart from its times
      x-right: admin
      parameters:
        - {$ref: '#/components/parameters/idempotencyKey'}
      responses:
        '200': {$ref: '#/components/responses/Sent'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/whoami:
    get:
      operationId: whoami
      tags: [meta]
      summary: The caller's key and its rights
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/Caller'}
        default: {$ref: '#/components/responses/Failure'}
  /v1/openapi.yaml:
    get:
      operationId: describe
      tags: [meta]
      summary: This file
      x-right: any
      responses:
        '200': {$ref: '#/components/responses/Description'}
        default: {$ref: '#/components/responses/Failure'}

components:
  securitySchemes:
    key: {type: http, scheme: bearer, bearerFormat: 'ID:SECRET', description: Needed once the broker has any key.}

  parameters:
    name: {name: name, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    queue: {name: queue, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    id: {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/ID'}}
    receipt: {name: receipt, in: path, required: true, schema: {type: string}}
    prefix: {name: prefix, in: query, schema: {type: string}}
    afterName: {name: after, in: query, schema: {type: string}, description: The `next` of the page before.}
    listLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    afterPage: {name: after, in: query, schema: {type: string}, description: The `next` of the page before.}
    peekLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 20}}
    state: {name: state, in: query, schema: {$ref: '#/components/schemas/State'}, description: The default is every state.}
    filterID: {name: id, in: query, schema: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/ID'}}, description: Any of these ids.}
    filterKey: {name: key, in: query, schema: {type: string, minLength: 1}, description: Only this key.}
    filterUnique: {name: unique, in: query, schema: {type: string, minLength: 1}, description: Only this unique value.}
    filterGroup: {name: group, in: query, schema: {type: string, minLength: 1}, description: Only this group.}
    outcome: {name: outcome, in: query, schema: {$ref: '#/components/schemas/Ending'}, description: How it left.}
    failed: {name: failed, in: query, schema: {type: boolean}, description: Whether an attempt at it has failed.}
    since: {name: since, in: query, schema: {$ref: '#/components/schemas/Moment'}, description: 'It arrived, or in a history finished, then or later.'}
    until: {name: until, in: query, schema: {$ref: '#/components/schemas/Moment'}, description: 'It arrived, or in a history finished, before then.'}
    filterAttribute: {name: attribute, in: query, schema: {type: array, minItems: 1, maxItems: 256, items: {type: string, minLength: 1}}, description: Each is NAME=VALUE.}
    error: {name: error, in: query, schema: {type: string, minLength: 1}, description: Part of the last error.}
    text: {name: text, in: query, schema: {type: string, minLength: 1}, description: Part of the body.}
    any: {name: any, in: query, schema: {type: string, minLength: 1}, description: 'Its id, or part of its key, unique value, group, last error, body or an attribute''s value.'}
    reason: {name: reason, in: query, schema: {type: string, minLength: 1}, description: 'The reason of its last error, as /reasons gives it.'}
    source: {name: source, in: query, schema: {type: string, minLength: 1}, description: The queue that it was dead-lettered from.}
    worker: {name: worker, in: query, schema: {type: string, maxLength: 256}, description: The receiver's name in the tries of a history.}
    waitForEnd: {name: wait, in: query, schema: {$ref: '#/components/schemas/DurationText'}, description: 'How long to wait for it to leave the queue, up to a minute.'}
    dryRun: {name: dry_run, in: query, description: 'Changes nothing, and counts the messages that the call would remove, move or copy.', schema: {type: boolean}}
    sequence:
      name: sequence
      in: query
      description: Which copy, as a peek shows it. Without it, an id that has several copies gets `conflict`.
      schema: {$ref: '#/components/schemas/Count'}
    forgetKeys: {name: forget_keys, in: query, schema: {type: boolean, default: false}, description: Also forget the keys of recent sends.}
    idempotencyKey: {name: Idempotency-Key, in: header, schema: {$ref: '#/components/schemas/Key'}}
    delay: {name: delay, in: query, schema: {$ref: '#/components/schemas/DurationText'}, description: Up to 365 days. The default is the queue's.}
    group: {name: group, in: query, schema: {$ref: '#/components/schemas/Group'}}
    at: {name: at, in: query, schema: {$ref: '#/components/schemas/Time'}, description: In place of delay. In the past it means now.}
    priority: {name: priority, in: query, schema: {$ref: '#/components/schemas/Priority'}}
    unique: {name: unique, in: query, schema: {$ref: '#/components/schemas/Unique'}}
    ifPending: {name: if_pending, in: query, schema: {$ref: '#/components/schemas/IfPending'}}
    maxWait: {name: max_wait, in: query, schema: {$ref: '#/components/schemas/DurationText'}, description: 'With replace, bounds the delay from the first send that is still pending.'}
    value: {name: value, in: path, required: true, schema: {$ref: '#/components/schemas/Unique'}}
    groupName: {name: group, in: path, required: true, schema: {$ref: '#/components/schemas/Group'}}
    scheduleLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    afterTime: {name: after, in: query, schema: {$ref: '#/components/schemas/Time'}, description: Show the five times after this one.}
    groupLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    onePerGroup: {name: one_per_group, in: query, schema: {type: boolean}, description: 'From a FIFO queue, take only the first message of each group.'}
    requestKey:
      name: Vowq-Request-Key
      in: header
      description: Says that the keys which start with this were made up for this request, and that it is only ever repeated whole. The broker then remembers one of them.
      schema: {type: string}
    attribute: {name: attribute, in: query, schema: {type: array, maxItems: 256, items: {type: string, example: type=receipt}}, description: NAME=VALUE}
    max: {name: max, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1}}
    wait: {name: wait, in: query, schema: {$ref: '#/components/schemas/DurationText'}, description: 'How long to wait for the first message, up to a minute.'}
    visibility: {name: visibility, in: query, schema: {$ref: '#/components/schemas/DurationText'}, description: Up to 12 hours. The default is the queue's.}

  requestBodies:
    Raw:
      description: Any bytes. The Content-Type is ignored.
      content: {'*/*': {schema: {type: string, format: binary}}}
    Change: {content: {application/json: {schema: {$ref: '#/components/schemas/Change'}}}}
    Batch: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Batch'}}}}
    Deletion: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Deletion'}}}}
    Release: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Release'}}}}
    Rejection: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Rejection'}}}}
    When: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/When'}}}}
    GroupChange: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/GroupChange'}}}}
    GroupOverride: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/GroupOverride'}}}}
    Plan: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Plan'}}}}
    Extension: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Extension'}}}}
    Selection: {content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}}
    RedriveOrder: {content: {application/json: {schema: {$ref: '#/components/schemas/RedriveOrder'}}}}

  responses:
    Cluster:
      description: The cluster as this node sees it. A follower may show a change a moment late.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [node, leader, term, ready, members]
            properties:
              node: {type: string}
              leader: {type: string, description: Empty while this node hears none.}
              term: {type: integer}
              format: {type: integer, description: The format that the data is written in. Absent until the node is a member.}
              ready: {type: boolean, description: What `/readyz` says.}
              members:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [name, address, role, reachable, lag]
                  properties:
                    name: {type: string}
                    address: {type: string}
                    role: {type: string, enum: [leader, voter, learner, expected]}
                    reachable: {type: boolean}
                    lag: {type: integer, description: Committed batches that it is not known to have applied.}
                    version: {type: string, description: 'Its release, if it has said so.'}
                    format: {type: integer, description: 'The highest format that it knows, if it has said so.'}
    Caller:
      description: The caller's key.
      content: {application/json: {schema: {$ref: '#/components/schemas/Caller'}}}
    Done: {description: Done.}
    Description: {description: This file., content: {application/yaml: {}}}
    Failure:
      description: The call failed.
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}
    Info:
      description: The queue or topic.
      content: {application/json: {schema: {$ref: '#/components/schemas/Info'}}}
    InfoOrMatched:
      description: The queue or topic, or after a dry run the count.
      content: {application/json: {schema: {oneOf: [{$ref: '#/components/schemas/Info'}, {$ref: '#/components/schemas/Matched'}]}}}
    Queues:
      description: A page of queues.
      content: {application/json: {schema: {$ref: '#/components/schemas/Queues'}}}
    Topics:
      description: A page of topics.
      content: {application/json: {schema: {$ref: '#/components/schemas/Topics'}}}
    Purged:
      description: How many are gone, or after a dry run would be.
      content: {application/json: {schema: {oneOf: [{$ref: '#/components/schemas/Purged'}, {$ref: '#/components/schemas/Matched'}]}}}
    Erased:
      description: How many are erased, or after a dry run would be.
      content: {application/json: {schema: {oneOf: [{$ref: '#/components/schemas/Erased'}, {$ref: '#/components/schemas/Matched'}]}}}
    Matched:
      description: The count of a dry run.
      content: {application/json: {schema: {$ref: '#/components/schemas/Matched'}}}
    Delivery:
      description: The message.
      content: {application/json: {schema: {$ref: '#/components/schemas/Delivery'}}}
    Sent:
      description: The message is on disk.
      content: {application/json: {schema: {$ref: '#/components/schemas/Sent'}}}
    BatchSent:
      description: The messages are on disk.
      content: {application/json: {schema: {$ref: '#/components/schemas/BatchSent'}}}
    Peeked:
      description: A page of messages.
      content: {application/json: {schema: {$ref: '#/components/schemas/Peeked'}}}
    Received:
      description: The messages, or none if none came in time.
      content: {application/json: {schema: {$ref: '#/components/schemas/Received'}}}
    Pending:
      description: Where the message stands.
      content: {application/json: {schema: {$ref: '#/components/schemas/Pending'}}}
    Groups:
      description: A page of groups.
      content: {application/json: {schema: {$ref: '#/components/schemas/Groups'}}}
    GroupInfo:
      description: The group.
      content: {application/json: {schema: {$ref: '#/components/schemas/GroupInfo'}}}
    Schedule:
      description: The schedule.
      content: {application/json: {schema: {$ref: '#/components/schemas/Schedule'}}}
    Schedules:
      description: A page of schedules.
      content: {application/json: {schema: {$ref: '#/components/schemas/Schedules'}}}
    Settled:
      description: What each receipt did.
      content: {application/json: {schema: {$ref: '#/components/schemas/Settled'}}}
    Redrive:
      description: The redrive or replay.
      content: {application/json: {schema: {$ref: '#/components/schemas/Redrive'}}}

  schemas:
    Name: {type: string, pattern: '^[A-Za-z0-9_.:#-]{1,256}$', description: 'In a path, write # as %23.'}
    ID: {type: string, pattern: '^[0-9a-f]{16}$'}
    Key: {type: string, maxLength: 1024, description: Sends with the same key inside the key window are one message.}
    Group: {type: string, maxLength: 1024, description: 'The unit of order in a FIFO queue, and the tenant in any other.'}
    Priority: {type: integer, minimum: -2, maximum: 2, description: Higher goes first. The default is 0.}
    Unique: {type: string, maxLength: 1024, description: 'Names a piece of work, within its group, for as long as it is pending.'}
    IfPending: {type: string, enum: [keep, replace, skip], description: What a send does if its unique value has messages. The default is keep.}
    State: {type: string, enum: [ready, in_flight, delayed]}
    Ending: {type: string, enum: [deleted, rejected, dead_lettered, expired, cancelled, replaced, redriven, damaged, dropped, purged]}
    Moment: {type: string, example: 1h, description: 'A time, or a duration with its unit, which means that long ago.'}
    Time: {type: string, format: date-time}
    Count: {type: integer, format: int64, minimum: 0}
    Seconds: {type: number, minimum: 0}
    DurationText: {type: string, example: 1h30m, description: 'Seconds, or text with the units ms, s, m, h and d.'}
    Duration:
      oneOf:
        - {$ref: '#/components/schemas/Seconds'}
        - {$ref: '#/components/schemas/DurationText'}
    Receipts: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
    Attributes:
      type: object
      maxProperties: 256
      additionalProperties:
        oneOf:
          - type: string
          - type: object
            description: Holds either value or value_base64.
            additionalProperties: false
            properties:
              type: {type: string, description: "SQS's data type, such as Number or Binary."}
              value: {type: string}
              value_base64: {type: string, format: byte}
    Failure:
      type: object
      required: [error]
      properties:
        error: {$ref: '#/components/schemas/Error'}
    Error:
      type: object
      required: [code, message, retryable]
      properties:
        code: {$ref: '#/components/schemas/Code'}
        message: {type: string, description: For people. It may change.}
        retryable: {type: boolean, description: Whether the same call may succeed later.}
        group: {type: string, description: With queue_full if only this group is at its cap.}
        field: {type: string, description: "The setting that was refused, or a schedule's cron or zone."}
    Code:
      type: string
      enum: [invalid, unauthenticated, denied, not_found, unknown_route, method_not_allowed, timeout, conflict, limit_reached,
        stale_receipt, too_large, queue_full, disk_full, unavailable, internal]
    # Code generated: schemas, by `go generate ./internal/settings`. DO NOT EDIT.
    Settings:
      type: object
      description: Zero means "none" for every cap, rate and period. Periods are in seconds.
      required: [visibility, delay, retention, key_window, max_message_size, fifo, paused, rate, max_in_flight, group_rate, group_max_in_flight, group_max_messages, strict_priority, backoff, max_backoff, max_attempts, dead_letter, max_messages, max_bytes, history, history_bodies, history_max_bytes, push_url, push_headers, push_secret, push_timeout, push_concurrency, drop_unheard, tags]
      properties:
        visibility: {type: number, minimum: 0, description: "How long a delivery hides its message. For queues."}
        delay: {type: number, minimum: 0, description: "Hides each message that brings no delay of its own. For queues."}
        retention: {type: number, minimum: 0, description: "Drops a message this long after it first was ready."}
        key_window: {type: number, minimum: 0, description: "How long a message's key is remembered; with 0, a retried send can be stored twice."}
        max_message_size: {type: integer, minimum: 1, maximum: 33554432, description: "The largest message, body and attributes together."}
        fifo: {type: boolean, description: "Delivers each group's messages in order. Fixed at creation."}
        paused: {type: boolean, description: "Stops deliveries, while sends go on."}
        rate: {type: number, minimum: 0, maximum: 1000000, description: "Most deliveries a second, over all receivers. They are spaced evenly. For queues."}
        max_in_flight: {type: integer, format: int64, minimum: 0, description: "Most messages held at once, over all receivers. For queues."}
        group_rate: {type: number, minimum: 0, maximum: 1000000, description: "Most deliveries a second for each group. They are spaced evenly. The group limits leave messages without a group alone, and the queue's own limits hold on top. For queues."}
        group_max_in_flight: {type: integer, format: int64, minimum: 0, description: "Most messages held at once for each group. For queues."}
        group_max_messages: {type: integer, format: int64, minimum: 0, description: "Refuses a group's sends beyond this many messages. They get `queue_full`, while other groups go on. For queues."}
        strict_priority: {type: boolean, description: "Lets a higher priority starve a lower one. Without it, every tenth delivery takes the message that has been ready longest. For queues."}
        backoff: {type: number, minimum: 0, description: "The pause after a first failed attempt, which doubles each time; with 0, a release with an error starts at 1s. A release or a timeout is a failed attempt. A random part of up to a half is taken off each pause. For queues."}
        max_backoff: {type: number, minimum: 0, description: "The longest pause after a failed attempt; 0 means an hour. It may not be shorter than `backoff`. For queues."}
        max_attempts: {type: integer, format: int64, minimum: 0, description: "Attempts before a message moves to the dead-letter queue. It needs `dead_letter`. For queues."}
        dead_letter: {type: string, description: "The queue for messages that are rejected or have used up their attempts. Without `max_attempts` it takes only rejected ones. Setting it takes the send right on that queue. Dead letters may not lead back to where they came from. For queues."}
        max_messages: {type: integer, format: int64, minimum: 0, description: "Refuses sends beyond this many messages. They get `queue_full`, and dead letters wait in their own queue. Redrives, and what a topic has kept, ignore the cap."}
        max_bytes: {type: integer, format: int64, minimum: 0, description: "Refuses sends beyond this size. It works like `max_messages`, and counts keys and attributes too."}
        history: {type: number, minimum: 0, description: "How long the queue remembers a message that has left it. A new queue has 24 hours, unless SQS or NSQ made it. Setting it to 0 forgets what there is. For queues."}
        history_bodies: {type: boolean, description: "Makes the history remember bodies and attributes too, as a replay needs. For queues."}
        history_max_bytes: {type: integer, format: int64, minimum: 0, description: "The most that the history takes on disk; 0 means 1 GiB. The oldest goes first. For queues."}
        push_url: {type: string, description: "Makes the broker post each message to this URL. Its user, password and query values are shown as `***`. For queues."}
        push_headers: {type: object, additionalProperties: {type: string}, description: "Headers for each request to the push URL. A change merges them, and `null` removes one. Their values are shown as `***`. For queues."}
        push_secret: {type: string, description: "Signs each request to the push URL: whsec_ and then base64, or several with spaces between. It is shown as `***`. For queues."}
        push_timeout: {type: number, minimum: 0, description: "How long an endpoint has to answer; 0 means 30s. For queues."}
        push_concurrency: {type: integer, minimum: 0, maximum: 1024, description: "Most requests at once; 0 means 64, and more while some endpoints are far slower than the others. For queues."}
        drop_unheard: {type: boolean, description: "Drops messages while no queue subscribes, instead of keeping them. For topics."}
        tags: {type: object, additionalProperties: {type: string}, description: "Labels of your own. A change merges them, and `null` removes one."}
    Change:
      type: object
      additionalProperties: false
      properties:
        visibility: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "How long a delivery hides its message. For queues."}
        delay: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "Hides each message that brings no delay of its own. For queues."}
        retention: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "Drops a message this long after it first was ready."}
        key_window: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "How long a message's key is remembered; with 0, a retried send can be stored twice."}
        max_message_size: {type: integer, minimum: 1, maximum: 33554432, description: "The largest message, body and attributes together."}
        fifo: {type: boolean, description: "Delivers each group's messages in order. Fixed at creation."}
        paused: {type: boolean, description: "Stops deliveries, while sends go on."}
        rate: {type: number, minimum: 0, maximum: 1000000, description: "Most deliveries a second, over all receivers. They are spaced evenly. For queues."}
        max_in_flight: {type: integer, format: int64, minimum: 0, description: "Most messages held at once, over all receivers. For queues."}
        group_rate: {type: number, minimum: 0, maximum: 1000000, description: "Most deliveries a second for each group. They are spaced evenly. The group limits leave messages without a group alone, and the queue's own limits hold on top. For queues."}
        group_max_in_flight: {type: integer, format: int64, minimum: 0, description: "Most messages held at once for each group. For queues."}
        group_max_messages: {type: integer, format: int64, minimum: 0, description: "Refuses a group's sends beyond this many messages. They get `queue_full`, while other groups go on. For queues."}
        strict_priority: {type: boolean, description: "Lets a higher priority starve a lower one. Without it, every tenth delivery takes the message that has been ready longest. For queues."}
        backoff: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "The pause after a first failed attempt, which doubles each time; with 0, a release with an error starts at 1s. A release or a timeout is a failed attempt. A random part of up to a half is taken off each pause. For queues."}
        max_backoff: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "The longest pause after a failed attempt; 0 means an hour. It may not be shorter than `backoff`. For queues."}
        max_attempts: {type: integer, format: int64, minimum: 0, description: "Attempts before a message moves to the dead-letter queue. It needs `dead_letter`. For queues."}
        dead_letter: {type: string, description: "The queue for messages that are rejected or have used up their attempts. Without `max_attempts` it takes only rejected ones. Setting it takes the send right on that queue. Dead letters may not lead back to where they came from. For queues."}
        max_messages: {type: integer, format: int64, minimum: 0, description: "Refuses sends beyond this many messages. They get `queue_full`, and dead letters wait in their own queue. Redrives, and what a topic has kept, ignore the cap."}
        max_bytes: {type: integer, format: int64, minimum: 0, description: "Refuses sends beyond this size. It works like `max_messages`, and counts keys and attributes too."}
        history: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "How long the queue remembers a message that has left it. A new queue has 24 hours, unless SQS or NSQ made it. Setting it to 0 forgets what there is. For queues."}
        history_bodies: {type: boolean, description: "Makes the history remember bodies and attributes too, as a replay needs. For queues."}
        history_max_bytes: {type: integer, format: int64, minimum: 0, description: "The most that the history takes on disk; 0 means 1 GiB. The oldest goes first. For queues."}
        push_url: {type: string, description: "Makes the broker post each message to this URL. Its user, password and query values are shown as `***`. For queues."}
        push_headers: {type: object, additionalProperties: {type: string, nullable: true}, description: "Headers for each request to the push URL. A change merges them, and `null` removes one. Their values are shown as `***`. For queues."}
        push_secret: {type: string, description: "Signs each request to the push URL: whsec_ and then base64, or several with spaces between. It is shown as `***`. For queues."}
        push_timeout: {allOf: [{$ref: '#/components/schemas/Duration'}], description: "How long an endpoint has to answer; 0 means 30s. For queues."}
        push_concurrency: {type: integer, minimum: 0, maximum: 1024, description: "Most requests at once; 0 means 64, and more while some endpoints are far slower than the others. For queues."}
        drop_unheard: {type: boolean, description: "Drops messages while no queue subscribes, instead of keeping them. For topics."}
        tags: {type: object, additionalProperties: {type: string, nullable: true}, description: "Labels of your own. A change merges them, and `null` removes one."}
    Counts:
      type: object
      description: Totals since creation, unless one says otherwise.
      required: [arrived, arrived_bytes, delivered, extended, released, timed_out, snoozed, undeliverable, deleted, cancelled, purged, expired, dead_lettered, redriven, handed_out, dropped, damaged, rejected, replaced, stale_receipts, late_receipts, repeated_keys, refused_sends, kept_sends, push_requests, push_failures]
      properties:
        arrived: {type: integer, format: int64, minimum: 0, description: "Messages that were sent, copied or moved here."}
        arrived_bytes: {type: integer, format: int64, minimum: 0, description: "Bytes of the messages that arrived."}
        delivered: {type: integer, format: int64, minimum: 0, description: "Deliveries, first ones and repeats."}
        extended: {type: integer, format: int64, minimum: 0, description: "Deadlines that a receiver moved."}
        released: {type: integer, format: int64, minimum: 0, description: "Deliveries given back as failed."}
        timed_out: {type: integer, format: int64, minimum: 0, description: "Deliveries that passed their deadline."}
        snoozed: {type: integer, format: int64, minimum: 0, description: "Deliveries given back untried."}
        undeliverable: {type: integer, format: int64, minimum: 0, description: "Copies for subscriptions whose queue was missing."}
        deleted: {type: integer, format: int64, minimum: 0, description: "An exit. A receiver deleted it."}
        cancelled: {type: integer, format: int64, minimum: 0, description: "An exit. A call removed this one message."}
        purged: {type: integer, format: int64, minimum: 0, description: "An exit. A purge removed it, with or without a filter."}
        expired: {type: integer, format: int64, minimum: 0, description: "An exit. It passed the `retention`, counted from when it first was ready in this queue. That takes held messages too."}
        dead_lettered: {type: integer, format: int64, minimum: 0, description: "An exit. It used up its attempts or was rejected, and moved to the dead-letter queue."}
        redriven: {type: integer, format: int64, minimum: 0, description: "An exit. A redrive moved it to another queue."}
        handed_out: {type: integer, format: int64, minimum: 0, description: "An exit. The topic copied it to its queues."}
        dropped: {type: integer, format: int64, minimum: 0, description: "An exit. One of these dropped it: an NSQ `#ephemeral` topic or channel, which drops only its own copies; a topic whose only readers are such channels, past 10,000 messages; NSQ's `sample_rate`; a topic with `drop_unheard`, such as SNS's, that has no subscriber."}
        damaged: {type: integer, format: int64, minimum: 0, description: "An exit. The disk spoiled its body, and no node has a sound copy."}
        rejected: {type: integer, format: int64, minimum: 0, description: "An exit. A receiver rejected it, and the queue has no `dead_letter`."}
        replaced: {type: integer, format: int64, minimum: 0, description: "An exit. A send with the same `unique` value took its place."}
        stale_receipts: {type: integer, format: int64, minimum: 0, description: "Receipts used after another delivery: the timeout is shorter than the work. Counted from the broker's start."}
        late_receipts: {type: integer, format: int64, minimum: 0, description: "Receipts used after their message had left. Counted from the broker's start."}
        repeated_keys: {type: integer, format: int64, minimum: 0, description: "Sends that stored nothing because their key was in use. Counted from the broker's start."}
        refused_sends: {type: integer, format: int64, minimum: 0, description: "Sends refused by a cap. Counted from the broker's start."}
        kept_sends: {type: integer, format: int64, minimum: 0, description: "Sends that stored nothing because their unique value was pending. Counted from the broker's start."}
        push_requests: {type: integer, format: int64, minimum: 0, description: "Requests that push has made. Counted from the broker's start."}
        push_failures: {type: integer, format: int64, minimum: 0, description: "Requests of push that got no 2xx answer. Counted from the broker's start."}
    # End of generated code
    Caller:
      type: object
      required: [id, rights]
      properties:
        id: {type: string, description: Empty if the broker has no keys.}
        rights:
          type: object
          description: 'The name patterns of each right that the key was given: send, receive, admin or see. admin covers the others, and each covers see.'
          additionalProperties: {type: array, items: {type: string}}
    Declared:
      type: array
      items: {type: string}
      description: 'What the config file puts back at the next start or reload, such as rate, tags.NAME or subscribers.QUEUE. Absent for what is not in the file.'
    Info:
      type: object
      required: [name, ready, in_flight, delayed, exhausted, bytes, oldest_age, receivers, settings, ephemeral, created_at, modified_at, counts]
      properties:
        name: {$ref: '#/components/schemas/Name'}
        ready: {$ref: '#/components/schemas/Count'}
        in_flight: {$ref: '#/components/schemas/Count'}
        delayed: {$ref: '#/components/schemas/Count'}
        exhausted: {type: integer, description: 'Of the delayed: those out of attempts whose dead-letter queue is missing or full.'}
        bytes: {$ref: '#/components/schemas/Count'}
        oldest_age: {$ref: '#/components/schemas/Seconds'}
        receivers: {type: integer, description: Waiting now.}
        push: {$ref: '#/components/schemas/Push'}
        # Code generated: gauges, by `go generate ./internal/settings`. DO NOT EDIT.
        groups: {type: integer, format: int64, minimum: 0, description: "Groups that have messages."}
        limited_groups: {type: integer, format: int64, minimum: 0, description: "Groups that a group limit or a pause holds back."}
        push_in_flight: {type: integer, format: int64, minimum: 0, description: "Requests of push that are under way."}
        failing_endpoints: {type: integer, format: int64, minimum: 0, description: "Push endpoints whose latest request failed."}
        # End of generated code
        diagnosis: {$ref: '#/components/schemas/Diagnosis'}
        settings: {$ref: '#/components/schemas/Settings'}
        ephemeral: {type: boolean, description: 'Made by an NSQ client with #ephemeral.'}
        created_at: {$ref: '#/components/schemas/Time'}
        modified_at: {$ref: '#/components/schemas/Time'}
        ordered: {type: boolean, description: 'It is a FIFO queue, or a topic that feeds one.'}
        counts: {$ref: '#/components/schemas/Counts'}
        declared: {$ref: '#/components/schemas/Declared'}
        redrives: {type: array, items: {$ref: '#/components/schemas/Redrive'}, description: 'The latest ten out of a queue, newest first.'}
        replays: {type: array, items: {$ref: '#/components/schemas/Redrive'}, description: 'The latest ten, newest first.'}
        topics: {type: array, items: {$ref: '#/components/schemas/Name'}, description: Those that a queue subscribes to.}
        subscriptions: {type: array, items: {$ref: '#/components/schemas/Name'}, description: The queues of a topic.}
        missing_queues: {type: array, items: {$ref: '#/components/schemas/Name'}, description: 'Of its subscriptions: those that SNS keeps for a deleted queue.'}
        url_subscriptions:
          type: array
          description: Those that SNS has made for a URL. Each one's queue is deleted with the subscription or the topic.
          items:
            type: object
            required: [queue, url, confirmed]
            properties:
              queue: {$ref: '#/components/schemas/Name'}
              url: {type: string, description: 'Its user, password and query values are shown as `***`.'}
              confirmed: {type: boolean, description: Only then is the queue among the topic's subscriptions.}
    Diagnosis:
      type: object
      required: [level, summary, findings, outlook]
      properties:
        level: {type: string, enum: [ok, note, warning, critical], description: "The worst finding's."}
        summary: {type: string, description: "The worst finding's title, or OK."}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}, description: The worst first.}
        outlook: {$ref: '#/components/schemas/Outlook'}
    Finding:
      type: object
      required: [code, level, title, text, advice]
      properties:
        code:
          type: string
          description: Stable, unlike the texts. A later release may add codes.
          enum: [disk_full, paused, ungrouped_paused, push_failing, work_failing, waiting_to_retry, timeout_too_short, timing_out, workers_hang,
            no_receivers, falling_behind, has_grown,
            at_rate, at_max_in_flight, group_paused, group_at_limit, waiting_in_order, full, group_full, subscriber_full,
            schedule_refused, cannot_dead_letter, dead_letter_missing, giving_up, holds_dead_letters, will_expire,
            losing_messages, redrive_running,
            redrive_incomplete, no_subscriptions, missing_queue]
        level: {type: string, enum: [note, warning, critical]}
        title: {type: string, description: A few words.}
        text: {type: string, description: 'What was seen, in a sentence or two.'}
        advice: {type: string, description: What to do.}
        setting: {type: string, description: The setting to look at.}
        group: {type: string, description: 'The group that it is about; of several, the largest.'}
        queue: {type: string, description: 'Another queue that it is about: a subscriber, or the dead-letter queue.'}
        schedule: {type: string}
        errors_in: {$ref: '#/components/schemas/State'}
    Outlook:
      type: object
      required: [code, text, window]
      properties:
        code: {type: string, enum: [empty, keeping_up, working, draining, partly_stuck, steady, growing, stalled, paused, delayed, unknown]}
        text: {type: string, example: Empty in 4m}
        window: {$ref: '#/components/schemas/Seconds'}
        rates:
          type: object
          description: Messages a second, over the window. Absent while that is too short.
          required: [arrived, done, failed, lost]
          properties:
            arrived: {type: number}
            done: {type: number, description: 'Deleted by receivers, or handed out by a topic.'}
            failed: {type: number, description: Attempts that were released or timed out.}
            lost: {type: number, description: 'Left unworked: expired, dead-lettered, rejected, dropped or damaged.'}
        empty_in: {$ref: '#/components/schemas/Seconds'}
    Queues:
      type: object
      required: [queues]
      properties:
        queues: {type: array, items: {$ref: '#/components/schemas/Info'}}
        next: {type: string, description: Absent on the last page.}
    Topics:
      type: object
      required: [topics]
      properties:
        topics: {type: array, items: {$ref: '#/components/schemas/Info'}}
        next: {type: string, description: Absent on the last page.}
    Purged:
      type: object
      required: [purged]
      properties:
        purged: {$ref: '#/components/schemas/Count'}
    Erased:
      type: object
      required: [erased]
      properties:
        erased: {$ref: '#/components/schemas/Count'}
    Filter:
      type: object
      description: All conditions must hold. state is for a queue, and outcome for a history. They may come as query parameters instead.
      additionalProperties: false
      minProperties: 1
      properties:
        state: {$ref: '#/components/schemas/State'}
        id: {oneOf: [{type: string, minLength: 1}, {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/ID'}}]}
        key: {type: string, minLength: 1}
        unique: {type: string, minLength: 1}
        group: {type: string, minLength: 1}
        outcome: {$ref: '#/components/schemas/Ending'}
        failed: {type: boolean}
        since: {$ref: '#/components/schemas/Moment'}
        until: {$ref: '#/components/schemas/Moment'}
        attribute: {oneOf: [{type: string, minLength: 1}, {type: array, minItems: 1, maxItems: 256, items: {type: string, minLength: 1}}]}
        error: {type: string, minLength: 1}
        text: {type: string, minLength: 1}
        any: {type: string, minLength: 1}
        reason: {type: string, minLength: 1}
        source: {type: string, minLength: 1}
    Selection:
      type: object
      additionalProperties: false
      properties:
        filter: {$ref: '#/components/schemas/Filter'}
        dry_run: {type: boolean, description: Changes nothing and answers matched.}
    Try:
      type: object
      required: [attempt, started_at, duration]
      properties:
        attempt: {$ref: '#/components/schemas/Count'}
        started_at: {$ref: '#/components/schemas/Time'}
        duration: {$ref: '#/components/schemas/Seconds'}
        outcome: {type: string, description: 'released, timed_out, or how the message left. Absent while it runs.'}
        worker: {type: string}
        error: {type: string, description: Cut at 1024 bytes.}
    Matched:
      type: object
      required: [matched]
      properties:
        matched: {$ref: '#/components/schemas/Count'}
        until: {type: string, format: date-time, description: 'As the filter''s until, it keeps the real call to what was counted. Absent in data format 1.'}
    Reasons:
      type: object
      required: [reasons]
      properties:
        reasons:
          type: array
          items:
            type: object
            required: [reason, count, newest_at]
            properties:
              reason: {type: string, description: 'The error''s first line, with # for its ids, addresses and numbers.'}
              count: {$ref: '#/components/schemas/Count'}
              example: {type: string, description: The error of the newest message.}
              newest_at: {type: string, format: date-time}
        next: {type: string}
    Message:
      type: object
      description: Holds either body or body_base64. system_attributes, sent_at and attempts are for imports, and take the admin right.
      additionalProperties: false
      properties:
        body: {type: string}
        body_base64: {type: string, format: byte}
        key: {$ref: '#/components/schemas/Key'}
        group: {$ref: '#/components/schemas/Group'}
        attributes: {$ref: '#/components/schemas/Attributes'}
        system_attributes: {$ref: '#/components/schemas/Attributes'}
        sent_at: {$ref: '#/components/schemas/Time'}
        attempts: {$ref: '#/components/schemas/Count'}
        delay: {$ref: '#/components/schemas/Duration'}
        at: {$ref: '#/components/schemas/Time'}
        priority: {$ref: '#/components/schemas/Priority'}
        unique: {$ref: '#/components/schemas/Unique'}
        if_pending: {$ref: '#/components/schemas/IfPending'}
        max_wait: {$ref: '#/components/schemas/Duration'}
    Batch:
      type: object
      additionalProperties: false
      required: [messages]
      properties:
        messages: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/Message'}}
    Sent:
      type: object
      required: [id, repeat, outcome]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        repeat: {type: boolean, description: "Its key was in use: nothing was stored, and id names the first."}
        outcome: {type: string, enum: [stored, kept, replaced], description: With kept nothing was stored. id is the message that is pending.}
    BatchSent:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/Sent'}}
    Delivery:
      type: object
      description: Holds body if that is UTF-8, and otherwise body_base64. Text also comes in base64 if it is over 8 MiB, or if it is over 4 KiB and escapes would more than triple it. A finished message has a body and attributes only with history_bodies, and a purge's entry has no id.
      required: [state, attempts]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        sequence: {type: integer, format: int64, description: Rises with each arrival. It tells the copies of one id in a queue apart.}
        receipt: {type: string, description: Not in a peek.}
        body: {type: string}
        body_base64: {type: string, format: byte}
        key: {$ref: '#/components/schemas/Key'}
        group: {$ref: '#/components/schemas/Group'}
        attributes: {$ref: '#/components/schemas/Attributes'}
        system_attributes: {$ref: '#/components/schemas/Attributes'}
        sent_at: {$ref: '#/components/schemas/Time'}
        attempts: {$ref: '#/components/schemas/Count'}
        max_attempts: {type: integer, description: "The queue's, if it has one."}
        priority: {$ref: '#/components/schemas/Priority'}
        unique: {$ref: '#/components/schemas/Unique'}
        state: {type: string, enum: [ready, in_flight, delayed, finished]}
        deadline: {$ref: '#/components/schemas/Time'}
        expires_in: {type: number, description: Seconds from this reply to the deadline.}
        ready_at: {$ref: '#/components/schemas/Time'}
        exhausted: {type: boolean, description: It is out of attempts and waits for its dead-letter queue.}
        first_delivered_at: {$ref: '#/components/schemas/Time'}
        last_error: {type: string}
        source: {type: string, description: The queue that it was dead-lettered from.}
        redrives: {$ref: '#/components/schemas/Count'}
        arrived_at: {$ref: '#/components/schemas/Time'}
        replay_of: {$ref: '#/components/schemas/ID'}
        tries: {type: array, items: {$ref: '#/components/schemas/Try'}, description: 'The first and the last nine, if the queue keeps a history. Not in a receive.'}
        outcome: {$ref: '#/components/schemas/Ending'}
        finished_at: {$ref: '#/components/schemas/Time'}
        result: {type: string}
        count: {type: integer, description: How many a purge removed.}
    Peeked:
      type: object
      required: [messages]
      properties:
        messages: {type: array, items: {$ref: '#/components/schemas/Delivery'}}
        next: {type: string, description: Absent on the last page.}
    Received:
      type: object
      required: [messages, waited]
      properties:
        messages: {type: array, items: {$ref: '#/components/schemas/Delivery'}}
        waited: {type: number, description: Seconds that the broker had the call.}
    Deletion:
      type: object
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: '#/components/schemas/Receipts'}
        result: {type: string, maxLength: 65536, description: Kept in the history of each.}
    Release:
      type: object
      description: With an error and no delay, on a queue with no backoff, the message waits 1 s, doubling to an hour. A delay of 0 means no wait.
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: '#/components/schemas/Receipts'}
        delay: {$ref: '#/components/schemas/Duration'}
        error: {type: string, description: Shown as last_error. Cut at 4096 bytes. U+FFFD stands in for what is not UTF-8.}
        snooze: {type: boolean, description: 'The work was not tried: the attempt is given back, and no backoff applies.'}
        pause_group: {$ref: '#/components/schemas/Duration'}
    Plan:
      type: object
      description: Has a queue or a topic. The message has no key and no at.
      additionalProperties: false
      required: [cron]
      properties:
        cron: {type: string, description: 'Five fields, or @daily and its kin, or @every 90s.'}
        zone: {type: string, description: An IANA name. The default is UTC.}
        catch_up: {type: string, enum: [latest, all, none], description: What is still sent after downtime. The default is latest.}
        queue: {$ref: '#/components/schemas/Name'}
        topic: {$ref: '#/components/schemas/Name'}
        message: {$ref: '#/components/schemas/Message'}
    Schedule:
      type: object
      required: [name, cron, message, paused, next, sent, skipped]
      properties:
        name: {$ref: '#/components/schemas/Name'}
        cron: {type: string, description: 'Five fields, or @daily and its kin, or @every 90s.'}
        zone: {type: string, description: An IANA name. The default is UTC.}
        catch_up: {type: string, enum: [latest, all, none], description: What is still sent after downtime. The default is latest.}
        queue: {$ref: '#/components/schemas/Name'}
        topic: {$ref: '#/components/schemas/Name'}
        message: {$ref: '#/components/schemas/Message'}
        paused: {type: boolean}
        next: {type: array, items: {$ref: '#/components/schemas/Time'}, description: 'The coming five times, in its zone.'}
        sent: {$ref: '#/components/schemas/Count'}
        skipped: {$ref: '#/components/schemas/Count'}
        failure: {type: string, description: Why the latest send was refused.}
        declared: {$ref: '#/components/schemas/Declared'}
    Schedules:
      type: object
      required: [schedules]
      properties:
        schedules: {type: array, items: {$ref: '#/components/schemas/Schedule'}}
        next: {type: string, description: Absent on the last page.}
    Rejection:
      type: object
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: '#/components/schemas/Receipts'}
        error: {type: string, description: Shown as last_error. Cut at 4096 bytes. U+FFFD stands in for what is not UTF-8.}
    When:
      type: object
      description: Holds one of the two.
      additionalProperties: false
      properties:
        delay: {$ref: '#/components/schemas/Duration'}
        at: {$ref: '#/components/schemas/Time'}
    Pending:
      type: object
      required: [id, state]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        state: {$ref: '#/components/schemas/State'}
        ready_at: {$ref: '#/components/schemas/Time'}
        deadline: {$ref: '#/components/schemas/Time'}
        first_delivered_at: {$ref: '#/components/schemas/Time'}
        count: {type: integer, description: 'After a GET, how many messages the unique value has.'}
    Push:
      type: object
      description: The endpoints of a queue that pushes. A restart or an election starts their states afresh.
      required: [endpoints]
      properties:
        endpoints: {type: integer, description: The queue's URL and its groups' own.}
        endpoint: {$ref: '#/components/schemas/Endpoint'}
        failing_groups: {type: array, description: Up to five that have been failing longest., items: {$ref: '#/components/schemas/Endpoint'}}
    Endpoint:
      type: object
      description: How the latest requests to one push URL went.
      required: [state, in_flight]
      properties:
        group: {type: string, description: Absent for the queue's own URL.}
        state:
          type: string
          enum: [ok, failing, probing, gone]
          description: '`probing` takes no connections. `gone` answered 410, which paused the group or the queue.'
        in_flight: {$ref: '#/components/schemas/Count'}
        slow: {type: boolean, description: It is kept apart from the quick endpoints.}
        failures: {type: integer, description: Requests in a row.}
        failing_since: {$ref: '#/components/schemas/Time'}
        last_error: {type: string, description: Without the answer's text.}
        retry_at: {$ref: '#/components/schemas/Time'}
    GroupOverride:
      type: object
      description: A limit that is left out is the queue's. Zero means no limit.
      additionalProperties: false
      properties:
        rate: {type: number, minimum: 0}
        max_in_flight: {$ref: '#/components/schemas/Count'}
        max_messages: {$ref: '#/components/schemas/Count'}
        paused: {type: boolean}
        push_url: {type: string, description: "The group's own endpoint, which gets neither the queue's `push_headers` nor its `push_secret`. It is shown as the queue's is."}
        push_secret: {type: string, description: "Signs the group's requests. It is shown as `***`, and giving that back keeps it."}
    GroupChange:
      type: object
      description: What is left out stays as it is. Zero means no limit.
      additionalProperties: false
      properties:
        rate: {type: number, minimum: 0}
        max_in_flight: {$ref: '#/components/schemas/Count'}
        max_messages: {$ref: '#/components/schemas/Count'}
        paused: {type: boolean, description: '`false` also ends a pause that a release began.'}
        push_url: {type: string, description: "The group's own endpoint, which gets neither the queue's `push_headers` nor its `push_secret`. It is shown as the queue's is."}
        push_secret: {type: string, description: "Signs the group's requests. It is shown as `***`, and giving that back keeps it."}
        unset:
          type: array
          description: The limits to leave to the queue again.
          items: {type: string, enum: [rate, max_in_flight, max_messages, push_url, push_secret]}
    GroupInfo:
      type: object
      description: The last six are its override, if it has one.
      required: [name, ready, in_flight, delayed, oldest_age, waiting_for]
      properties:
        name: {type: string}
        ready: {$ref: '#/components/schemas/Count'}
        in_flight: {$ref: '#/components/schemas/Count'}
        delayed: {$ref: '#/components/schemas/Count'}
        oldest_age: {$ref: '#/components/schemas/Seconds'}
        declared: {$ref: '#/components/schemas/Declared'}
        waiting_for: {type: string, enum: ['', workers, rate, max_in_flight, paused, pause_group, order, delay]}
        paused_until: {$ref: '#/components/schemas/Time'}
        push: {$ref: '#/components/schemas/Endpoint'}
        rate: {type: number, minimum: 0}
        max_in_flight: {$ref: '#/components/schemas/Count'}
        max_messages: {$ref: '#/components/schemas/Count'}
        paused: {type: boolean}
        push_url: {type: string}
        push_secret: {type: string}
    Groups:
      type: object
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: '#/components/schemas/GroupInfo'}}
        next: {type: string, description: Absent on the last page.}
    Extension:
      type: object
      additionalProperties: false
      required: [receipts]
      properties:
        receipts: {$ref: '#/components/schemas/Receipts'}
        visibility: {$ref: '#/components/schemas/Duration'}
    Settled:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/Settlement'}}
    Settlement:
      type: object
      required: [outcome]
      properties:
        outcome: {type: string, enum: [done, gone, stale, lapsed, past_hold_limit, foreign], description: All but done changed nothing.}
        deadline: {$ref: '#/components/schemas/Time'}
        expires_in: {type: number, description: Seconds from this reply to the deadline.}
    RedriveOrder:
      type: object
      additionalProperties: false
      properties:
        to: {type: string, description: 'The default is where each message was dead-lettered from, or for a replay the queue itself.'}
        rate: {type: number, minimum: 0, description: Messages a second.}
        filter: {$ref: '#/components/schemas/Filter'}
        dry_run: {type: boolean, description: Changes nothing and answers matched.}
    Redrive:
      type: object
      required: [id, status, total, moved, skipped, started_at]
      properties:
        id: {type: string}
        to: {type: string, description: 'The default is where each message was dead-lettered from, or for a replay the queue itself.'}
        rate: {type: number, minimum: 0, description: Messages a second.}
        filtered: {type: boolean}
        status: {type: string, enum: [running, completed, cancelled, failed]}
        failure: {type: string}
        total: {$ref: '#/components/schemas/Count'}
        moved: {$ref: '#/components/schemas/Count'}
        skipped: {type: integer, description: 'Messages that have no queue to go back to, or that a replay cannot send. failure says why.'}
        started_at: {$ref: '#/components/schemas/Time'}
