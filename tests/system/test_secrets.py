"""Configs reach connectors privately, secrets stay out of the output, and rotations are kept."""

import json
import os
import signal
import stat

import pytest

from harness.programs import wait_until
from harness.scripted import scripted_destination, scripted_source

SECRET = 'p@ss w/ö"rd\\7'
SETTINGS = {
    "required": ["host"],
    "properties": {
        "host": {"type": "string"},
        "port": {"type": "integer"},
        "mode": {"enum": ["fast", "safe"]},
        "auth": {"oneOf": [{"properties": {"pin": {"type": "string", "airbyte_secret": True}}}]},
    },
}


def connect(work, source, **end):
    work.connection(source.end(**end), scripted_destination(work).end())


def test_secrets_are_masked_everywhere_in_every_spelling(work):
    read = """
        from urllib.parse import quote, quote_plus
        pin = CONFIG["auth"]["pin"]
        encoded = [quote(pin), quote_plus(pin), quote(pin, "").lower()]
        text = " ".join([pin, json.dumps(CONFIG), *encoded])
        text += " " + os.environ["API_TOKEN"] + " mysql://ann:other-password@db/shop"
        print(text, file=sys.stderr)
        print(text)
        send("LOG", "log", {"level": "INFO", "message": text})
        trace("ERROR", {"message": text, "stack_trace": text})
        sys.exit(1)
    """
    config = {"host": "postgresql://ann:url%2Dpassword@db/shop", "auth": {"pin": SECRET}}
    source = scripted_source(work, read, settings=SETTINGS)
    connect(work, source, config=config, env={"API_TOKEN": "from-the-environment"})
    result = work.run("sync", "--json", "--verbose", code=1, error="postgresql://ann:***@db/shop")
    output = result.stdout + result.stderr + work.run("history", "--json").stdout
    output += (work.folder / ".culvert/store.db").read_bytes().decode(errors="replace")
    for part in ("p@ss", "p%40ss", "password", "from-the-environment"):
        assert part not in output
    assert result.json["error"].startswith("source source.py: *** {")


def test_the_config_is_a_private_file_and_never_an_argument(work):
    read = """
        path = PATHS["--config"]
        note("modes", [os.stat(p).st_mode & 0o777 for p in (path, os.path.dirname(path))])
        note("arguments", sys.argv)
    """
    source = scripted_source(work, read)
    connect(work, source, config={"password": "hunter22"})
    (work.folder / "tmp").mkdir()
    work.run("sync", env={"TMPDIR": str(work.folder / "tmp")})
    assert source.notes("modes") == [[0o600, 0o700]]
    assert "hunter22" not in str(source.notes("arguments"))
    assert list((work.folder / "tmp").iterdir()) == []
    assert stat.S_IMODE((work.folder / ".culvert").stat().st_mode) == 0o700
    assert (work.folder / ".culvert/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    "config, message",
    [
        ({}, "the setting 'host' is required"),
        ({"host": "h", "port": "many"}, "the setting 'port' must be of type integer"),
        ({"host": "h", "mode": "slow"}, 'the setting \'mode\' must be "fast" or "safe"'),
    ],
)
def test_a_config_is_checked_against_the_spec_before_anything_runs(work, config, message):
    source = scripted_source(work, settings=SETTINGS)
    connect(work, source, config=config)
    work.run("sync", code=2, error=f"source source.py: {message}")
    assert source.notes("discover") == []


def test_a_variable_takes_the_type_that_the_spec_declares(work):
    source = scripted_source(work, settings=SETTINGS)
    connect(work, source, config={"host": "${HOST}", "port": "${PORT:-5432}"})
    work.run("sync", env={"HOST": "007"})
    assert source.notes("read")[0]["config"] == {"host": "007", "port": 5432}


def test_a_token_rotated_before_a_crash_applies_until_the_configured_one_changes(work):
    check = "rotate(token=CONFIG['token'] + '+'); print(CONFIG['token'] + '+', flush=True); die()"
    source = scripted_source(work, check=check)
    connect(work, source, config={"token": "first"})
    assert "first" not in work.run("check", code=1, error="SIGKILL").stderr
    work.run("check", code=1)
    work.run("sync")
    connect(work, source, config={"token": "second"})
    work.run("sync")
    assert [call["config"]["token"] for call in source.notes("read")] == ["first++", "second"]


def test_a_rotation_goes_to_the_config_file_and_to_the_next_command(work):
    source = scripted_source(work)
    source.does(discover="rotate(token='second')\n" + source.verbs["discover"])
    file = work.write("source.json", {"token": "first", "page": 5})
    connect(work, source, config={"password": "inline", "page": 1}, config_file="source.json")
    work.run("sync")
    assert json.loads(file.read_text()) == {"token": "second", "page": 5}
    assert source.notes("read")[0]["config"] == {"password": "inline", "page": 5, "token": "second"}


def test_a_rewritten_config_is_saved_while_the_connector_still_runs(work):
    read = """
        with open(PATHS["--config"], "w") as file:
            json.dump({"token": "second"}, file)
        hang()
    """
    file = work.write("source.json", {"token": "first"})
    connect(work, scripted_source(work, read), config_file="source.json")
    process = work.start("sync")
    try:
        wait_until(lambda: json.loads(file.read_text()) == {"token": "second"})
    finally:
        process.kill()
        process.communicate()


def test_a_failed_check_fails_the_command_although_the_connector_exits_0(work):
    check = "send('CONNECTION_STATUS', 'connectionStatus', {'status': 'FAILED', 'message': 'who?'})"
    connect(work, scripted_source(work, check=check))
    result = work.run("check", "--json", code=2, error="source source.py: who?").json
    assert (result["source"]["status"], result["destination"]["status"]) == ("failed", "succeeded")


@pytest.mark.parametrize(
    "rotation",
    [
        "rotate(token='fresh-one')",
        "open(PATHS['--config'], 'w').write('{\"token\": \"fresh-one\"}')",
    ],
    ids=["CONTROL", "rewritten file"],
)
def test_a_token_is_masked_from_the_moment_of_its_rotation(work, rotation):
    # Stopped, culvert finds both pipes filled at once.
    read = f"""
        os.kill(os.getppid(), signal.SIGSTOP)
        {rotation}
        print("401 for fresh-one", file=sys.stderr, flush=True)
        os.kill(os.getppid(), signal.SIGCONT)
    """
    connect(work, scripted_source(work, read), config={"token": "first"})
    assert "401 for ***" in work.run("sync").stderr


def test_secrets_are_found_behind_references_and_in_maps(work):
    marked = {"type": "string", "airbyte_secret": True}
    settings = {
        "properties": {
            "login": {"$ref": "#/definitions/login"},
            "headers": {"additionalProperties": marked},
        },
        "definitions": {"login": {"properties": {"pin": marked}, "$ref": "#/definitions/login"}},
    }
    source = scripted_source(work, "fail(json.dumps(CONFIG))", settings=settings)
    connect(work, source, config={"login": {"pin": "hidden-1"}, "headers": {"x": "hidden-2"}})
    assert "hidden" not in work.run("sync", code=1, error='"pin": "***"').stderr


def test_lists_and_plurals_of_secrets_are_masked(work):
    config = {
        "api_token": ["madeup-1"],
        "additional_auth_tokens": ["madeup-2"],
        "auth_tokens": "madeup-3",
        "auth_app_keys": ["madeup-4"],
        "passwd": "madeup-5",
        "secrets": {"eu": "madeup-6"},
        "max_tokens": 4096,
        "primary_keys": ["order_id"],
    }
    source = scripted_source(work, "print(CONFIG, file=sys.stderr)")
    work.connection(source.end(config=config), "out/")
    log = work.run("sync").stderr
    assert "madeup" not in log and "4096" in log and "order_id" in log


def test_the_next_run_removes_configs_that_were_left_when_the_guards_died_too(work):
    temporary = work.folder / "tmp"
    temporary.mkdir()
    env = {"TMPDIR": str(temporary)}
    source = scripted_source(work, discover="hang()")
    work.connection(source.end(config={"password": "made-up"}), "out/")
    run = work.start("sync", env=env)
    wait_until(lambda: source.notes("hanging"))
    work.run("spec", "file", env=env)
    assert list(temporary.glob("*/config.json")), "a live run keeps its files"

    group = source.notes("discover")[0]["group"]
    run.send_signal(signal.SIGSTOP)
    os.killpg(group, signal.SIGKILL)
    run.kill()
    run.communicate()
    assert list(temporary.glob("*/config.json"))
    work.run("spec", "file", env=env)
    assert not list(temporary.iterdir())
