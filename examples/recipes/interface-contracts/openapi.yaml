openapi: 3.0.3
info: {title: Orders, version: 2.0.0}
paths:
  /orders/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: One order
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
components:
  schemas:
    Order:
      type: object
      properties:
        id: {type: integer}
        status: {type: string}
        total_cents: {type: integer}
        coupon: {type: string}
