version: 6.0.0
type: DeclarativeSource

check:
  type: CheckStream
  stream_names: [orders]

definitions:
  secret:
    type: string
    airbyte_secret: true

streams:
  - type: DeclarativeStream
    name: orders
    primary_key: id
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: integer}
    retriever:
      type: SimpleRetriever
      requester:
        type: HttpRequester
        url_base: "{{ config['url'] }}"
        path: /orders
        authenticator:
          type: OAuthAuthenticator
          client_id: culvert
          client_secret: "{{ config['credentials']['client_secret'] }}"
          refresh_token: "{{ config['credentials']['refresh_token'] }}"
          token_refresh_endpoint: "{{ config['url'] }}/token"
          refresh_token_updater: {}
      record_selector:
        type: RecordSelector
        extractor: {type: DpathExtractor, field_path: [orders]}
      paginator:
        type: DefaultPaginator
        page_token_option: {type: RequestOption, inject_into: request_parameter, field_name: page}
        pagination_strategy:
          type: CursorPagination
          cursor_value: "{{ response['next'] }}"
          stop_condition: "{{ not response['next'] }}"

spec:
  type: Spec
  connection_specification:
    type: object
    required: [url, credentials]
    properties:
      url: {type: string}
      credentials:
        type: object
        properties:
          client_secret: {$ref: "#/definitions/secret"}
          refresh_token: {$ref: "#/definitions/secret"}
