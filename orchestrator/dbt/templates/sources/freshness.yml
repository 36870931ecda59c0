        config:
          loaded_at_field: _airbyte_emitted_at
          freshness:
            warn_after: {count: 1, period: day}
            error_after: {count: 7, period: day}
