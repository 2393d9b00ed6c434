"""Where the env script puts the npm packages."""

import json
import os
import shutil
import subprocess
from pathlib import Path

NODE = shutil.which("node") or "node"
PACKAGES = Path(os.environ["LIVE_NODE_MODULES"])


def installed(*packages: str) -> dict[str, str]:
    return {name: json.loads((PACKAGES / name / "package.json").read_text())["version"] for name in packages}


def run_node(program: str, *arguments: str) -> None:
    """Runs what one of the TypeScript files here was compiled to."""
    subprocess.run([NODE, PACKAGES.parent / f"build/{program}.js", *arguments], check=True, timeout=120)
