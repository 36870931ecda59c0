# A source in Airbyte's low-code format.
version: 6.0.0
type: DeclarativeSource

spec:
  type: Spec
  connection_specification:
    # CHANGE: the settings.
    type: object
    required: [url, api_key]
    properties:
      url: {type: string, description: Where the API is.}
      api_key: {type: string, description: Its key., airbyte_secret: true}

check:
  type: CheckStream
  stream_names: [items]

definitions:
  requester:
    type: HttpRequester
    url_base: "{{ config['url'] }}"
    # CHANGE: how the API wants its key.
    authenticator:
      type: BearerAuthenticator
      api_token: "{{ config['api_key'] }}"
    # Statuses 429 and 5xx are retried.
    error_handler:
      type: DefaultErrorHandler
      max_retries: 4
      backoff_strategies:
        - {type: WaitTimeFromHeader, header: Retry-After}
        - {type: ExponentialBackoffStrategy, factor: 1}
      response_filters:
        - type: HttpResponseFilter
          http_codes: [401, 403]
          action: FAIL
          failure_type: config_error
          error_message: The API refused the request. Check api_key

# CHANGE: one entry for each stream.
streams:
  - type: DeclarativeStream
    name: items
    primary_key: id
    schema_loader:
      type: InlineSchemaLoader
      schema:
        type: object
        properties:
          id: {type: integer}
          name: {type: [string, "null"]}
          updated_at: {type: string, format: date-time}
    incremental_sync:
      type: DatetimeBasedCursor
      cursor_field: updated_at
      datetime_format: "%Y-%m-%dT%H:%M:%SZ"
      start_datetime: "1970-01-01T00:00:00Z"
      start_time_option: {type: RequestOption, inject_into: request_parameter, field_name: updated_since}
    retriever:
      type: SimpleRetriever
      requester:
        $ref: "#/definitions/requester"
        path: /items
      record_selector:
        type: RecordSelector
        extractor: {type: DpathExtractor, field_path: [data]}
      # CHANGE: how the API gives pages.
      paginator:
        type: DefaultPaginator
        page_token_option: {type: RequestOption, inject_into: request_parameter, field_name: page}
        pagination_strategy:
          type: CursorPagination
          cursor_value: "{{ response['next_page'] }}"
          stop_condition: "{{ not response['next_page'] }}"
