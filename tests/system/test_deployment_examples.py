"""Runs the commands and connection files of docker/ and examples/, without their engines."""

import configparser
import re
import shlex

import pytest
import yaml

from harness.databases import Postgres
from harness.programs import ROOT

DOCKER = ROOT / "docker"


@pytest.fixture
def shop(server):
    database = Postgres(server)
    database.execute((DOCKER / "shop.sql").read_text())
    return database


@pytest.fixture
def urls(shop, postgres):
    return {"SHOP_URL": shop.end, "WAREHOUSE_URL": postgres.end}


def test_the_compose_service_keeps_the_shops_history(work, shop, postgres, urls):
    service = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]["culvert"]
    assert service["environment"].keys() == urls.keys()
    work.write("culvert.yaml", (DOCKER / "culvert.yaml").read_text())
    work.run(*service["command"], env=urls)
    shop.execute("UPDATE customers SET city = 'Porto', updated_at = now() WHERE id = 1")
    work.run(*service["command"], env=urls)
    assert [postgres.count(t) for t in ("customers", "customers_scd", "orders")] == [3, 4, 1000]


def test_the_cron_job_syncs_without_writing_beside_its_file(work, postgres, urls):
    files, job = yaml.safe_load_all((ROOT / "examples/kubernetes/cronjob.yaml").read_text())
    [container] = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    mount = container["volumeMounts"][0]["mountPath"].lstrip("/")
    for name, text in files["data"].items():
        work.write(f"{mount}/{name}", text)
    paths = {entry["name"]: entry["value"].lstrip("/") for entry in container["env"]}
    work.run(*(word.lstrip("/") for word in container["args"]), env={**urls, **paths})
    assert postgres.count("orders") == 1000
    assert [path.name for path in (work.folder / mount).iterdir()] == list(files["data"])


def test_the_systemd_service_syncs_into_its_state_directory(work, postgres, urls):
    text = (ROOT / "examples/systemd/culvert@.service").read_text()
    unit = configparser.ConfigParser(interpolation=None, strict=False)
    text = text.replace("%i", "shop").replace("%S", f"{work.folder}/state").replace(" /etc", " etc")
    unit.read_string(text)
    service = unit["Service"]
    work.write("etc/culvert/shop.yaml", (DOCKER / "culvert.yaml").read_text())
    program, *arguments = shlex.split(service["ExecStart"])
    env = dict(re.findall(r"(?m)^Environment=(\w+)=(.*)", text))
    folders = [work.folder / "state" / name for name in service["StateDirectory"].split()]
    for folder in folders:
        folder.mkdir(parents=True)
    # ProtectHome and PrivateTmp hide the usual places.
    assert {env["HOME"], env["TMPDIR"]} <= set(map(str, folders))
    work.run(*arguments, program=program, env={**urls, **env})
    assert postgres.count("orders") == 1000
    assert (folders[0] / "store.db").exists()
