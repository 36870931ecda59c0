        data_tests:
          - unique: {arguments: {column_name: @key@}}
          - not_null: {arguments: {column_name: @key@}}
