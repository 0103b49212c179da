openapi: 3.0.3
info: {title: Catalogue, version: 1.0.0}
paths:
  /products:
    get:
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 100}
        - name: sort
          in: query
          schema: {type: string, enum: [price, name]}
      responses:
        "200": {description: A page of products}
        "400": {description: A parameter is not valid}
