openapi: 3.1.0
paths:
  /items:
    get:
      operationId: list
      parameters:
        - {name: a.id, in: query, explode: true, schema: {type: string}}
        - {name: n, in: query, schema: {type: integer}}
        - &list {name: csv, in: query, explode: false, schema: {type: array}}
        - {<<: *list, name: pipe, style: pipeDelimited}
        - {<<: *list, name: space, style: spaceDelimited}
        - {name: deep, in: query, style: deepObject}
        - {name: X-Tag, in: header}
        - {name: X-Key, in: header}
        - {name: c, in: cookie}
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
    post:
      requestBody: {content: {application/json: {}}}
    put:
      requestBody: {content: {application/x-www-form-urlencoded: {}}}
  /items/{id}:
    get: {}
  /s/{l}/{m}:
    get:
      operationId: styles
      parameters:
        - {name: l, in: path, style: label}
        - {name: m, in: path, style: matrix, explode: true}
  /bad:
    get:
      parameters: [{$ref: "other.yaml#/p"}]
components:
  schemas:
    Unused: {type: string}
    Page:
      example: dropped
      properties:
        z: {$ref: "#/components/schemas/Page"}
        example: {$ref: "other.yaml#/s"}
        links: {properties: {next: {type: [string, "null"]}}}
