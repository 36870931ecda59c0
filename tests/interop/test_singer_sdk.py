"""How taps on Meltano's SDK treat child streams and signals."""

from packages import HERE, virtualenv


def test_a_child_stream_stays_whole_through_bookmarks_and_a_signal(work, sqlite):
    python = virtualenv("singer-sdk") / "python"
    source = {"command": [str(python), str(HERE / "sdk_tap.py")], "protocol": "singer"}
    work.connection(source, sqlite.end, streams={"orders": {"read": "incremental"}, "lines": None})
    for _ in range(2):
        work.run("sync", "--strict")
        assert sqlite.count("lines") == 10
    work.run("sync", env={"STOP": "1"}, code=1, error="a signal stopped it")
    assert sqlite.count("lines") == 10
