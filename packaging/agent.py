"""Where bin/agent starts. The product and its libraries lie beside this file, as pip installs them."""

import os
import runpy
import site
import sys

home = os.path.dirname(__file__)  # noqa: PTH120 - pathlib would slow down --help
site.addsitedir(f"{home}/site")  # unlike sys.path, this also reads .pth files
# The unpacked program stands in for `python -P -m MODULE`, which starts the parsers and the engine.
sys.executable = f"{home}/agent.exe" if sys.platform == "win32" else f"{home}/agent.bin"
module = "agent_smith"
if sys.argv[1:3] == ["-P", "-m"]:
    module, sys.argv[1:] = sys.argv[3], sys.argv[4:]
runpy.run_module(module, run_name="__main__")
