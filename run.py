"""Run a task in this clone's own environment: ``python run.py TASK [options]``.

The first call creates `.venv` and installs the project there. Only Python is needed.
The task `lowest` has `.venv-lowest`, with the oldest versions that are allowed.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent

#: For each task: what to install, and the commands to run.
TASKS = {
    "quickstart": (".", ["python examples/quick_start.py"]),
    "test": (".[test]", ["pytest --numprocesses=auto"]),
    # Old libraries call what newer ones beneath them have deprecated.
    "lowest": (".[test]", ["pytest --numprocesses=auto -W ignore::DeprecationWarning"]),
    "lint": (
        ".[test,lint]",
        ["ruff check", "ruff format --check", "mypy", "lint-imports"],
    ),
    "docs": (".[docs]", ["sphinx-build -W docs docs/_build/html"]),
    "benchmark": (".[benchmark]", ["python benchmarks/speed.py"]),
}


def lowest_versions() -> list[str]:
    """Pin what the tests need to the lower bounds in pyproject.toml."""
    import tomllib  # here, so that an old Python gets the message in `main`

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + extras["plot"] + extras["dask"] + extras["test"]
    return [one.replace(">=", "==") for one in needed if ">=" in one]


def call(scripts: Path, command: str, *arguments: str) -> None:
    """Run a program of the environment, and stop if it fails."""
    program, *options = command.split()
    if status := subprocess.call([scripts / program, *options, *arguments], cwd=ROOT):
        sys.exit(status)


def main(task: str = "", *arguments: str) -> None:
    """Set up the environment and run one task."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("skclustval needs Python 3.11 or later.")
    if task not in TASKS:
        sys.exit(f"Usage: python run.py {{{','.join(TASKS)}}} [options]")
    requirement, commands = TASKS[task]
    home, pins = (
        (".venv-lowest", lowest_versions()) if task == "lowest" else (".venv", [])
    )
    scripts = ROOT / home / ("Scripts" if os.name == "nt" else "bin")
    if not any(scripts.glob("pip*")):
        venv.create(scripts.parent, with_pip=True)
    print(f"Installing {requirement} in {home}", flush=True)
    call(scripts, "python -m pip install --quiet --editable", requirement, *pins)
    for command in commands:
        call(scripts, command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
