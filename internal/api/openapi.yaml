openapi: 3.1.0
info:
  title: Pinpoint
  version: "1"
  description: Searches and answers from your docs. A caller sees every source. Responses may gain fields.
  license: {name: MIT, identifier: MIT}
servers:
  - url: /
security:
  - token: []
  - {}
paths:
  /v1/search:
    post:
      operationId: search
      summary: Rank passages for a question. It is not logged.
      requestBody: {$ref: "#/components/requestBodies/Question"}
      responses:
        "200":
          description: The best passages first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/TooMany"}
        "500": {$ref: "#/components/responses/Failed"}
  /v1/ask:
    post:
      operationId: ask
      summary: Answer a question, with citations. It is logged for review.
      requestBody: {$ref: "#/components/requestBodies/Question"}
      responses:
        "200":
          description: The answer, whatever its outcome.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/TooMany"}
        "500": {$ref: "#/components/responses/Failed"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "BOT_ADMIN_TOKEN, if it is set."}
  requestBodies:
    Question:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Question"}
          example: {question: "what does PGX-4012 mean?"}
  responses:
    Invalid:
      description: The body is malformed, or the question is empty or longer than 64 KB.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The token is missing or wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Forbidden:
      description: Another web site made the request, or no token is set and the host is not loopback.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooLarge:
      description: The body is larger than 1 MB.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooMany:
      description: The rate is above BOT_API_RATE, or 128 requests are running.
      headers:
        Retry-After: {description: Seconds to wait., schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Failed:
      description: The store failed. The server's log has the cause.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Question:
      type: object
      required: [question]
      properties:
        question: {type: string, minLength: 1, description: At most 64 KB.}
        history: {type: array, items: {type: string}, description: "Earlier turns, user and bot alternating."}
        id: {description: "Any value, returned as it came."}
        top: {type: integer, minimum: 1, maximum: 50, default: 5, description: How many hits a search returns.}
    Trace:
      type: object
      required: [id, ms, identifiers]
      properties:
        id: {description: "The request's id, or null."}
        ms: {type: number, description: The whole time of the question.}
        identifiers: {type: array, items: {$ref: "#/components/schemas/Identifier"}}
        rewrite: {type: string, description: The LLM's wording that was searched too.}
        stages: {type: object, additionalProperties: {type: number}, description: Milliseconds by stage.}
        faults: {type: array, items: {$ref: "#/components/schemas/Fault"}, description: What failed while the question was still answered.}
    Result:
      allOf: [{$ref: "#/components/schemas/Trace"}]
      required: [hits]
      properties:
        hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
        fit: {type: object, additionalProperties: {type: number}, description: How near the question is to the docs as a whole.}
    Answer:
      allOf: [{$ref: "#/components/schemas/Trace"}]
      required: [outcome, text, citations]
      properties:
        outcome:
          type: string
          enum: [answered, quoted, unknown_identifier, not_found]
          description: An LLM wrote what is answered; what is quoted is the docs' own text.
        text: {type: string, description: "Markdown that cites passages as [1]. It may hold any text of the docs, so escape it."}
        citations: {type: array, items: {$ref: "#/components/schemas/Citation"}}
    Identifier:
      type: object
      required: [text, status, suggestions, subject]
      properties:
        text: {type: string, description: "As the docs spell it, or else as asked."}
        status: {type: string, enum: [defined, mentioned, unknown]}
        suggestions: {type: array, items: {type: string}, description: "For an unknown one, the likeliest first."}
        asked: {type: string, description: The misspelling for which text was assumed.}
        subject: {type: boolean, description: The question is about it; otherwise it is context.}
    Passage:
      type: object
      required: [source, path, title, heading, url, text]
      properties:
        source: {type: string}
        path: {type: string, description: Relative to the source.}
        title: {type: string}
        heading: {type: string}
        page: {type: integer, description: Of a PDF.}
        url: {type: string, description: Empty if the source is not published.}
        text: {type: string, description: As the LLM gets it.}
        updated: {type: string, format: date-time}
    Hit:
      allOf: [{$ref: "#/components/schemas/Passage"}]
      required: [score, ranks, scores]
      properties:
        score: {type: number}
        ranks: {type: object, additionalProperties: {type: integer}, description: "Its place from 1 in bm25, vector, fused and rerank, where it has one."}
        scores: {type: object, additionalProperties: {type: number}, description: "Its bm25, vector and rerank scores."}
        defines: {type: string, description: The asked identifier that it defines.}
        rival: {type: boolean, description: The question does not choose between it and an earlier definition.}
    Citation:
      allOf: [{$ref: "#/components/schemas/Passage"}]
      required: ["n"]
      properties:
        "n": {type: integer, description: Its number in the text.}
    Fault:
      type: object
      required: [kind, detail]
      properties:
        kind: {type: string, description: "The part that failed, such as llm, model, check or citation."}
        detail: {type: string}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string, description: The cause and the remedy.}
