"""The example sources all do the same job, so one test serves for each."""

from harness.programs import ROOT

EXAMPLES = ROOT / "examples" / "connectors"


def check_lines_source(work, database, program):
    lines = ["plain", "", ' "quoted" \\ é\t🌊', "unfinished"]
    work.write("app.log", "\n".join(lines))
    work.write("config.json", {"path": "app.log"})
    report = work.run("verify", f"command:{program}", "--config", "config.json").stdout
    assert "read: 3 records" in report and "resume from the last state: 0 records" in report
    assert "advice" not in report

    source = {"command": str(program), "config_file": "config.json"}
    work.connection(source, database.end, defaults={"read": "incremental", "write": "append"})
    work.run("sync")
    assert database.column("SELECT text FROM lines ORDER BY number") == lines[:3]

    lines[3:] = ["unfinished no more", "last"]
    work.write("app.log", "\n".join(lines) + "\n")
    work.run("sync")
    work.run("sync")
    assert database.rows("SELECT number, text FROM lines ORDER BY 1") == list(enumerate(lines, 1))
