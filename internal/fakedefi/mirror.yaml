openapi: 3.0.3
info: {title: Stand-in mirror node, version: "1"}
paths:
  /api/v1/accounts/{idOrAliasOrEvmAddress}:
    get:
      operationId: getAccount
      summary: An account and its balance
      parameters:
        - $ref: "#/components/parameters/account"
        - {name: transactions, in: query, schema: {type: boolean}}
      responses: {"200": {$ref: "#/components/responses/object"}}
  /api/v1/accounts/{idOrAliasOrEvmAddress}/tokens:
    get:
      operationId: getTokensByAccountId
      summary: The tokens that an account holds
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/order"
      responses: {"200": {$ref: "#/components/responses/object"}}
  /api/v1/transactions:
    get:
      operationId: getTransactions
      summary: Transactions, newest first
      parameters:
        - {name: account.id, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/order"
      responses: {"200": {$ref: "#/components/responses/object"}}
  /api/v1/topics/{topicId}/messages:
    get:
      operationId: getTopicMessages
      summary: A topic's messages, in base64
      parameters:
        - {name: topicId, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/order"
      responses: {"200": {$ref: "#/components/responses/object"}}
components:
  parameters:
    account: {name: idOrAliasOrEvmAddress, in: path, required: true, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
    order: {name: order, in: query, schema: {type: string, enum: [asc, desc]}}
  responses:
    object:
      description: The data
      content: {application/json: {schema: {type: object}}}
