"""Prometheus's own checker reads the metrics of `culvert status`."""

import os
import subprocess


def test_promtool_accepts_the_metrics(work, source):
    source.execute("CREATE TABLE t (id int PRIMARY KEY)")
    end = {"connector": "postgres", "config": {"url": source.end, "replication": "cdc"}}
    work.connection(
        end, "a.db", "a.yaml", name='a "quoted"\\\nname', defaults={"read": "incremental"}
    )
    work.connection("gone.csv", "b.db", "b.yaml")
    work.connection("gone.csv", "c.db", "c.yaml", stale_after="1h")
    work.write("broken.yaml", "name: [")
    work.run("sync", "a.yaml")
    work.run("sync", "b.yaml", code=2)
    metrics = work.run("status", "--prometheus", code=5).stdout

    def check(text):
        command = [os.environ["CULVERT_PROMTOOL"], "check", "metrics"]
        return subprocess.run(command, input=text, capture_output=True, text=True)

    assert (check(metrics).returncode, check(metrics).stderr) == (0, "")
    assert check(metrics.replace('\\"', '"')).returncode != 0
    assert metrics.count("\nculvert_failed{") == 4 and "\nculvert_retained_log_bytes{" in metrics
