  - name: @name@
    schema: @schema@
    loader: culvert
    tables:
