"""Python packages made on the spot, for installs that need no package index."""

import sys

from harness.examples import EXAMPLES
from harness.mirror import zipped

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "wheels", "CULVERT_PYTHON": sys.executable}
LINES_SETTINGS = {"required": ["path"], "properties": {"path": {"type": "string"}}}


def wheel(work, name, programs=(), version="1.0", code=None, **metadata):
    """Each program is the `main` of `code`: by default, of the example source for lines."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    headers = {"Metadata-Version": "2.1", "Name": name, "Version": version}
    headers |= {key.replace("_", "-").title(): value for key, value in metadata.items()}
    files = {
        f"{module}.py": code or (EXAMPLES / "python/source.py").read_text(),
        f"{info}/METADATA": "".join(f"{key}: {value}\n" for key, value in headers.items()),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\n"
        + "".join(f"{program} = {module}:main\n" for program in programs),
        f"{info}/RECORD": "",
    }
    return work.write(f"wheels/{module}-{version}-py3-none-any.whl", zipped(files))
