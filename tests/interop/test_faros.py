"""A source on the Faros CDK for Node.js."""

import pytest

from packages import HERE, node_modules

# These test the other side, so two destinations are enough.
pytestmark = pytest.mark.requires("source")


def faros(env=None, **config):
    return {
        "command": ["node", str(HERE / "faros/source.js")],
        "env": {"NODE_PATH": str(node_modules("faros")), **(env or {})},
        "config": config,
    }


@pytest.mark.parametrize("env", [{}, {"WORKER_JOB_ID": "1"}], ids=["legacy", "per-stream"])
def test_state_carries_to_the_next_run(work, warehouse, env):
    for count in (3, 5):
        defaults = {"read": "incremental", "write": "append"}
        work.connection(faros(env, count=count), warehouse.end, defaults=defaults)
        work.run("sync")
    assert warehouse.column("SELECT id FROM builds ORDER BY id") == [1, 2, 3, 4, 5]


def test_a_failure_with_exit_0_leaves_the_table_alone(work, warehouse):
    work.connection(faros(count=5), warehouse.end)
    work.run("sync")
    work.connection(faros(count=5, fail_at=3), warehouse.end)
    work.run("sync", code=1, error="the build server went away")
    assert warehouse.count("builds") == 5
