"""Set up the project in .venv, then run its demo or its checks. Needs only Python 3.11 to 3.14.

python3 start.py demo        train an agent on Bridge to Lanka, then watch it play
python3 start.py install     add every extra, PyTorch included, and the tools that check the project
python3 start.py test        run the linters, the type checker and the tests, and build the manual into site/
python3 start.py oldest      run the main jobs in .venv-oldest, with the oldest libraries that pyproject.toml allows
python3 start.py libraries   try TorchRL, Tianshou, Minari and the examples in train/, in .venv-libraries
python3 start.py research    try TRL, Inspect and JaxMARL, in .venv-research. It downloads a small language model
python3 start.py afar        play through nginx with TLS, and in Firefox, from Debian's packages, in .venv-afar

Further arguments go to `hm-envs train` or to pytest.
"""

# Keep to the syntax of Python 3.6, so that an old Python gets as far as the message about its version.
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OLDEST, NEWEST = (3, 11), (3, 14)  # as in pyproject.toml
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
OLDEST_VENV = ROOT / ".venv-oldest"
LIBRARIES_VENV = ROOT / ".venv-libraries"
RESEARCH_VENV = ROOT / ".venv-research"
LIBRARIES = ("torchrl==0.15.0", "tianshou==2.1.0", "minari[create]==0.6.0", "pytest")
AFAR_VENV = ROOT / ".venv-afar"
AFAR = ("marionette-driver==3.7.1", "httpx", "playwright", "pytest")
IN_VENV = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = VENV / IN_VENV
RECIPE = ("pyproject.toml", "requirements-dev.txt", "constraints.txt")
# The demo imports a small part of its libraries, so compiling all of them would only delay it.
BASE = ("-c", "constraints.txt", "--no-compile", "-e", ".")
EVERYTHING = ("-c", "constraints.txt", "-r", "requirements-dev.txt", "-e", ".[all]")
BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)

CHECKS = {
    "ruff check": ("-m", "ruff", "check", "."),
    "ruff format": ("-m", "ruff", "format", "--check", "."),
    "mypy": ("-m", "mypy"),
    # Not its script, which stops working when the folder is moved.
    "lint-imports": ("-c", "from importlinter.cli import lint_imports_command as main; main()"),
    "manual": ("-m", "mkdocs", "build", "--strict"),
}


def run(*arguments, python=PYTHON):
    # Ctrl-C reaches the child too. Wait for it, so that a training run can say how to resume.
    with subprocess.Popen([str(python), *arguments], cwd=ROOT) as child:
        while True:
            try:
                code = child.wait()
            except KeyboardInterrupt:
                continue
            if code in (130, -signal.SIGINT):
                sys.exit(130)
            return code


def set_up(packages, venv=VENV):
    python, base, whole = venv / IN_VENV, venv / "base.sha256", venv / "installed.sha256"
    # An editable install records the folder, so a moved project is installed again.
    recipe = hashlib.sha256(bytes(ROOT) + b"".join((ROOT / name).read_bytes() for name in RECIPE)).hexdigest()
    stamp = base if packages == BASE else whole
    if python.exists() and any(each.exists() and each.read_text() == recipe for each in (stamp, whole)):
        return
    slow = "" if packages == BASE else " The first time, this downloads PyTorch and takes a few minutes."
    print(f"Installing into {venv}.{slow}", flush=True)
    # A set-up that was cut short can leave a Python without pip.
    usable = python.exists() and any(python.parent.glob("pip*"))
    if not usable and run("-m", "venv", str(venv), python=sys.executable):
        sys.exit(f"Can't make {venv}. On Debian and Ubuntu, install the package python3-venv first.")
    if run("-m", "pip", "install", *packages, python=python):
        sys.exit(f"The install failed: see pip's message above. To start afresh, delete {venv}.")
    run("-m", "compileall", "-q", "hm_envs", python=python)  # as pip does for all but an editable install
    stamp.write_text(recipe)


def find_chromium():
    named = os.environ.get("CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else BROWSERS)), None)


def set_up_chromium():
    if find_chromium():
        return
    if shutil.which("apt-get") and os.geteuid() == 0 and not os.environ.get("CHROMIUM"):
        print("Installing Debian's Chromium, for the browser tests.", flush=True)
        for command in (["update"], ["install", "-y", "--no-install-recommends", "chromium", "fonts-dejavu-core"]):
            subprocess.call(["apt-get", *command], env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    if not find_chromium():
        print("The browser tests will fail: install Chromium (sudo apt-get install chromium), or set CHROMIUM to it.")


def demo(arguments):
    set_up(BASE)
    return run("-m", "hm_envs", "train", "bridge", "--watch", *arguments)


def install(_):
    set_up(EVERYTHING)
    return 0


def test(arguments):
    set_up_chromium()
    # A file's tests stay on one worker, since they share trained runs and installs.
    checks = {**CHECKS, "pytest": ("-m", "pytest", "-n", "2", "--dist", "loadfile", *arguments)}
    failed = []
    for name, command in checks.items():
        print(f"\n== {name}", flush=True)
        if run(*command):
            failed.append(name)
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


def lower_bounds():
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    in_all = extras["all"][0].partition("[")[2].rstrip("]").split(",")  # the others need newer libraries
    groups = [project["dependencies"], *(extras[extra] for extra in in_all)]
    return [needed.split(",")[0].replace(">=", "==") for group in groups for needed in group if ">=" in needed]


def oldest(arguments):
    set_up((*lower_bounds(), "pytest", "-e", ".[all]"), OLDEST_VENV)
    # Two versions of Numba would keep replacing each other's compiled kernels.
    os.environ["NUMBA_CACHE_DIR"] = str(OLDEST_VENV / "kernels")
    return run("-m", "pytest", "tests/main_jobs.py", *arguments, python=OLDEST_VENV / IN_VENV)


def libraries(arguments):
    # Tianshou needs older libraries than constraints.txt has, so only PyTorch's version is taken from there.
    pinned = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith("torch==")]
    set_up((*pinned, *LIBRARIES, "-e", ".[all]"), LIBRARIES_VENV)
    os.environ["NUMBA_CACHE_DIR"] = str(LIBRARIES_VENV / "kernels")
    return run("-m", "pytest", "-rP", "tests/libraries.py", *arguments, python=LIBRARIES_VENV / IN_VENV)


def research(arguments):
    set_up(("-c", "constraints.txt", "pytest", "-e", ".[jaxmarl,trl,inspect]"), RESEARCH_VENV)
    return run("-m", "pytest", "tests/research.py", *arguments, python=RESEARCH_VENV / IN_VENV)


def afar(arguments):
    set_up_chromium()
    os.environ["PATH"] += os.pathsep + "/usr/sbin"  # where Debian keeps nginx
    missing = [program for program in ("nginx", "firefox-esr", "openssl") if not shutil.which(program)]
    if missing:
        # Debian's nginx starts a site on every address as it is installed, which is not ours to decide.
        sys.exit(f"Install these first: sudo apt-get install --no-install-recommends {' '.join(missing)}")
    set_up(("-c", "constraints.txt", *AFAR, "-e", ".[web]"), AFAR_VENV)
    tests = ("tests/playtest/through_proxy.py", "tests/playtest/in_firefox.py")
    return run("-m", "pytest", *tests, *arguments, python=AFAR_VENV / IN_VENV)


def main(arguments):
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        oldest_name, newest_name, found = ("{}.{}".format(*each[:2]) for each in (OLDEST, NEWEST, sys.version_info))
        sys.exit(f"hm-envs needs Python {oldest_name} to {newest_name}, not {found}. Run start.py with one of those.")
    commands = {each.__name__: each for each in (demo, install, test, oldest, libraries, research, afar)}
    command = commands.get(arguments[0] if arguments else "")
    if command is None:
        print(__doc__)
        return 0 if arguments in (["-h"], ["--help"]) else 2
    if command is test:
        set_up(EVERYTHING)
    return command(arguments[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
