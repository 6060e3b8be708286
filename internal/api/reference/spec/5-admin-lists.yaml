paths:
  /v1/admin/lists/{list}:
    get:
      operationId: listEntries
      tags: [Admin]
      summary: Read a list
      description: Only an admin gets whole phones, or can search for digits.
      x-roles: &viewers [viewer, support, admin]
      parameters:
        - &list {name: list, in: path, required: true, schema: {type: string, enum: [block, allow]}, example: block}
        - &search
          - {name: kind, in: query, schema: &kind {type: string, enum: [phone, prefix, country, cidr, account]}}
          - {name: search, in: query, description: Part of a value or a note., schema: &text {type: string}}
          - {name: limit, in: query, description: "The size of a page: 100, or up to 1000.", schema: {type: integer, minimum: 1, maximum: 1000}}
          - {name: cursor, in: query, description: "The `next_cursor` of the page before.", schema: *text}
      responses:
        "200":
          description: The latest change first.
          content:
            application/json:
              schema: &page {$ref: "#/components/schemas/EntryPage"}
              example: {entries: [{list: block, kind: cidr, value: 192.0.2.0/24, note: scraper, by: on-call, at: &at "2027-03-01T09:30:00Z"}]}
        "404": &no-list {$ref: "#/components/responses/Refused", description: "`not_found`: there is no such list."}
        <<: &refusals
          "400": {$ref: "#/components/responses/Invalid"}
          "401": {$ref: "#/components/responses/Unauthorized"}
          "403": {$ref: "#/components/responses/Forbidden"}
          "503": {$ref: "#/components/responses/Unavailable"}
    post:
      operationId: addEntries
      tags: [Admin]
      summary: Add to a list
      description: It adds none unless all are valid. A block beats an allow, and an allow skips only the IP rules and the detector.
      x-roles: [admin]
      parameters: [*list]
      requestBody:
        required: true
        content:
          application/json:
            schema: &items {$ref: "#/components/schemas/Items"}
            example: {entries: [{value: 192.0.2.0/24, note: scraper, for: 7d}]}
      responses: &added
        "200":
          description: Stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Added"}
              example: {added: 1}
        "404": *no-list
        <<: &with-body
          <<: *refusals
          "413": {$ref: "#/components/responses/TooLarge"}
          "415": {$ref: "#/components/responses/UnsupportedMedia"}

  /v1/admin/lists/{list}/remove:
    post:
      operationId: removeEntries
      tags: [Admin]
      summary: Remove from a list
      x-roles: [admin]
      parameters: [*list]
      requestBody:
        required: true
        content:
          application/json:
            schema: *items
            example: {entries: [{value: 192.0.2.0/24}]}
      responses:
        "200":
          description: None of them is on the list now.
          content:
            application/json:
              schema:
                type: object
                required: [removed]
                properties:
                  removed: {type: integer, description: How many were.}
              example: {removed: 1}
        "404": *no-list
        <<: *with-body

  /v1/admin/lists/{list}/import:
    post:
      operationId: importEntries
      tags: [Admin]
      summary: Import a file into a list
      description: The parameters are for the entries that do not have their own.
      x-roles: [admin]
      parameters:
        - *list
        - {name: kind, in: query, schema: *kind}
        - {name: note, in: query, schema: *text}
        - {name: for, in: query, description: "Such as `7d`.", schema: *text}
      requestBody:
        required: true
        content:
          text/csv:
            schema:
              type: string
              description: "At most 8 MiB: one entry a line, or a table with `value` and any of `kind`, `note` and `expires`."
            example: |
              value,note
              198.51.100.0/24,scraper
              account:mallory,chargebacks
      responses: *added

  /v1/admin/lockdowns:
    get:
      operationId: listLockdowns
      tags: [Admin]
      summary: List lockdowns
      x-roles: *viewers
      parameters: *search
      responses:
        "200":
          description: Those in force.
          content:
            application/json:
              schema: *page
              example:
                entries:
                  - &lockdown {list: lockdown, kind: country, value: ID, expires: "2027-03-01T11:30:00Z", by: on-call}
        <<: *refusals

  /v1/admin/lockdowns/{country}:
    put:
      operationId: lockDown
      tags: [Admin]
      summary: Lock a country down
      description: For a time, only numbers that have verified before get codes there.
      x-roles: [admin]
      parameters: &country
        - {name: country, in: path, required: true, description: ISO 3166-1 alpha-2., schema: *text, example: ID}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              description: "Give `for` or `expires`."
              type: object
              additionalProperties: false
              properties: &term
                for: {type: string, description: "How long it lasts, such as `2h` or `7d`."}
                expires: &time {type: string, format: date-time}
                note: *text
            example: {for: 2h}
      responses:
        "200":
          description: In force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Entry"}
              example: *lockdown
        <<: *with-body
    delete:
      operationId: endLockdown
      tags: [Admin]
      summary: End a lockdown
      x-roles: [admin]
      parameters: *country
      responses:
        "204": {description: Ended.}
        "404": {$ref: "#/components/responses/Refused", description: "`not_found`: the country is not locked down."}
        <<: *refusals

components:
  schemas:
    Items:
      description: Up to 10,000 entries, in at most 8 MiB.
      type: object
      additionalProperties: false
      required: [entries]
      properties:
        entries:
          type: array
          minItems: 1
          maxItems: 10000
          items:
            type: object
            additionalProperties: false
            required: [value]
            properties:
              value: {type: string, description: "Without `kind`, its look says which: `+447400123456`, `+4474*`, `GB`, `192.0.2.0/24`, `account:alice`."}
              kind: *kind
              <<: *term
    Added:
      type: object
      required: [added]
      properties:
        added: {type: integer, description: "How many were stored, new or not."}
    Entry:
      description: One line of a list.
      type: object
      required: [list, kind, value]
      properties:
        list: {type: string, enum: [block, allow, lockdown]}
        kind: *kind
        value: *text
        note: *text
        expires: {type: string, format: date-time, description: Absent means never.}
        by: {type: string, description: The name of the key that added it.}
        at: *time
    EntryPage:
      type: object
      required: [entries]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        next_cursor: {type: string, description: Absent on the last page.}
