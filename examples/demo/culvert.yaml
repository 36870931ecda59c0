name: demo
source: cars.jsonl
destination: sqlite:demo.db
streams:
  cars:
    write: dedup_history
    key: [id]
