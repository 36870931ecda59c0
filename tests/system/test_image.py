"""The command lines of `image:`, seen by a stand-in for the container engine."""

import json
import signal
import sys

import pytest

from harness.programs import wait_until
from harness.scripted import scripted_destination, scripted_source

# It notes its arguments, and runs the "image" as a local script on the mounted files.
ENGINE = f"""#!{sys.executable} -SB
import itertools, json, os, sys
words = sys.argv[1:]
volumes = [word[9:].split(":") for word in words if word.startswith("--volume=")]
modes = [[os.stat(p).st_mode & 0o777 for p in (os.path.dirname(v[0]), v[0])] for v in volumes]
with open(sys.argv[0] + ".calls", "a") as calls:
    print(json.dumps(dict(words=words, modes=modes, key=os.environ.get("API_KEY"))), file=calls)
if words[0] == "run":
    mounts = {{inside: outside for outside, inside, _ in volumes}}
    image, *arguments = itertools.dropwhile(lambda word: word.startswith("-"), words[1:])
    script = image.replace("acme", ".").replace(":1.0", ".py")
    os.execv(script, [script, *(mounts.get(word, word) for word in arguments)])
"""


def connect(work, engine, read="records(2)"):
    program = work.write(f"bin/{engine}", ENGINE)
    program.chmod(0o755)
    source, destination = scripted_source(work, read), scripted_destination(work)
    end = {"image": "acme/source:1.0", "config": {"a": 1}, "env": {"API_KEY": "swordfish"}}
    work.connection(end, destination.end())
    return source, destination, {"PATH": str(program.parent)}


def calls(work, engine):
    lines = (work.folder / f"bin/{engine}.calls").read_text().split("\n")[:-1]
    return [json.loads(line) for line in lines]


def test_files_are_mounted_and_secrets_stay_off_the_command_line(work):
    source, destination, env = connect(work, "docker")
    work.run("sync", env=env)
    assert len(destination.rows()) == 2
    assert source.notes("read")[0]["config"] == {"a": 1}

    *_, read = calls(work, "docker")
    assert [word for word in read["words"] if not word.startswith(("--name", "--volume"))] == [
        *("run", "--rm", "--interactive", "--network=host", "--log-driver=none"),
        *("--env=PYTHONUNBUFFERED=1", "--env=API_KEY", "acme/source:1.0"),
        *("read", "--config", "/culvert/config.json", "--catalog", "/culvert/catalog.json"),
    ]
    assert read["key"] == "swordfish"
    assert read["modes"] == [[0o700, 0o666]] * 2


@pytest.mark.parametrize(
    ("engine", "stop", "options"),
    [("docker", signal.SIGKILL, []), ("podman", signal.SIGTERM, ["--time=0"])],
)
def test_the_container_is_removed_when_the_run_is_stopped(work, engine, stop, options):
    source, _, env = connect(work, engine, read="hang()")
    run = work.start("sync", env=env)
    wait_until(lambda: source.notes("hanging"))
    run.send_signal(stop)
    run.communicate()
    wait_until(lambda: calls(work, engine)[-1]["words"][0] == "rm")
    *_, read, removal = calls(work, engine)
    [name] = [word[7:] for word in read["words"] if word.startswith("--name=")]
    assert removal["words"] == ["rm", "--force", *options, name]


def test_a_destination_container_is_removed_when_the_source_fails(work):
    source, destination, env = connect(work, "docker", read="records(2); fail('no route')")
    work.connection(source.end(), {"image": "acme/destination:1.0"})
    work.run("sync", env=env, code=1, error="no route")
    assert calls(work, "docker")[-1]["words"][:2] == ["rm", "--force"]
    assert not destination.notes("ended")


def test_a_missing_engine_is_named(work):
    empty = {"PATH": str(work.folder)}
    work.run("spec", "image:a", env=empty, code=2, error="needs docker or podman on PATH")
    chosen = {**empty, "CULVERT_CONTAINER_ENGINE": "nerdctl"}
    work.run("spec", "image:a", env=chosen, code=2, error="names 'nerdctl'")
    work.run("spec", "image:--privileged", env=empty, code=2, error="not the name of an image")


# Like Docker's daemon, it ends the container's input when the client dies.
DAEMON_CLIENT = f"""#!{sys.executable} -SB
import os, signal, sys, time
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
folder = os.path.dirname(sys.argv[0])
if sys.argv[1] == "rm":
    time.sleep(0.3)
    with open(folder + "/client") as file, open(f"/proc/{{file.read()}}/stat") as stat:
        alive = stat.read().split()[2] != "Z"
    with open(folder + "/removed", "w") as file:
        file.write(f"{{alive}} {{os.environ.get('DOCKER_HOST')}}")
elif "spec" in sys.argv:
    print('{{"type": "SPEC", "spec": {{"connectionSpecification": {{}}}}}}')
else:
    with open(folder + "/client", "w") as file:
        file.write(str(os.getpid()))
    while True:
        print(flush=True)
        print(flush=True, file=sys.stderr)
        time.sleep(0.02)
"""


def test_a_destination_container_is_removed_before_its_input_can_end(work):
    engine = work.write("bin/docker", DAEMON_CLIENT)
    engine.chmod(0o755)
    source = scripted_source(work, "records(1); hang()")
    work.connection(source.end(), {"image": "acme/destination", "env": {"DOCKER_HOST": "theirs"}})
    run = work.start("sync", env={"PATH": str(engine.parent)})
    wait_until(lambda: source.notes("hanging") and (engine.parent / "client").exists())
    run.kill()
    run.communicate()
    removed = engine.parent / "removed"
    wait_until(lambda: removed.exists() and removed.read_text())
    assert removed.read_text() == "True theirs"
