"""Packages each client and installs it outside the checkout, once for all the tests."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, ROOT

HERE = Path(__file__).parent
HOME = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, HOME)
PIP = ["-m", "pip", "install", "--quiet", "--no-build-isolation"]


def run(*command, cwd=HOME):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def new_python(name):
    """An environment that has Debian's grpcio and protobuf, the oldest that the client takes."""
    run("/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", name)
    return HOME / name / "bin/python"


def generate(*flags):
    """Runs protoc on the types that the tests and the docs use."""
    plugin = f"--plugin={ROOT}/node_modules/.bin/protoc-gen-es"
    folders = [f"-I{ROOT}/examples/invoices", f"-I{ROOT}/tests/cases/types"]
    run("protoc", plugin, *folders, *flags, "shop.proto", "old.proto", "tag.proto")


@functools.cache
def python_messages():
    """The folder that has those types for Python."""
    (HOME / "messages").mkdir()
    generate(f"--python_out={HOME}/messages")
    return HOME / "messages"


@functools.cache
def python():
    source = shutil.copytree(ROOT / "client/python", HOME / "python-source")
    run("/usr/bin/python3", "-m", "build", "--wheel", "--no-isolation", "-o", HOME, source)
    program = new_python("python")
    run(program, *PIP, *HOME.glob("*.whl"))
    return [program]


@functools.cache
def node():
    folder = HOME / "node"
    folder.mkdir()
    run("npm", "pack", "--silent", "-w", "client/node", "--pack-destination", folder, cwd=ROOT)
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--silent", *folder.glob("*.tgz"), cwd=folder)
    for script in HERE.glob("node/*.mjs"):
        shutil.copy(script, folder)
    generate(f"--es_out={folder}", "--es_opt=target=js,import_extension=js")
    return folder


@functools.cache
def cpp(source):
    """Builds a CMake project against the installed package, and returns its build folder."""
    run("cmake", "--install", BUILD, "--prefix", HOME / "prefix")
    folder = tempfile.mkdtemp(dir=HOME)
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={HOME}/prefix")
    run("cmake", "--build", folder)
    return Path(folder)


@functools.cache
def go():
    """A new module that takes a copy of the client as the manual says, with its programs in bin/."""
    client = shutil.copytree(ROOT / "client/go", HOME / "go-client")
    run("buf", "generate", cwd=HERE / "go")
    folder = shutil.copytree(HERE / "go", HOME / "go", ignore=shutil.ignore_patterns("go.*"))
    run("go", "mod", "init", "service", cwd=folder)
    run("go", "mod", "edit", "-replace", f"sluice={client}", cwd=folder)
    run("go", "get", "sluice", cwd=folder)
    run("go", "build", "-o", "bin/", "./...", cwd=folder)
    return folder


def maven(*arguments):
    """Maven reports errors on its standard output."""
    subprocess.run(["mvn", "--batch-mode", "--quiet", *arguments], check=True)


@functools.cache
def java_classpath():
    """That of a project which takes the client's jar from the local Maven repository."""
    maven("--file", ROOT / "client/java", "-DskipTests", "install")
    folder = shutil.copytree(HERE / "java", HOME / "java", ignore=shutil.ignore_patterns("target"))
    maven("--file", folder, f"-Dcheckout={ROOT}")
    return f"{folder}/target/classes:{(folder / 'target/classpath').read_text()}"


def java():
    """With flags for a quick start, and a proxy that the client may not use."""
    proxy = ["-Dhttps.proxyHost=127.0.0.1", "-Dhttps.proxyPort=1", "-Dhttp.nonProxyHosts="]
    return ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *proxy, "-cp", java_classpath()]


def environment(address):
    """With a proxy that no client may use: nothing listens there."""
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "grpc_proxy"), "http://127.0.0.1:1")
    return {
        "PATH": os.environ["PATH"],
        "SLUICE_ADDRESS": address,
        "SLUICE": str(BUILD / "bin/sluice"),
        "PYTHONPATH": str(python_messages()),
        **proxies,
    }
