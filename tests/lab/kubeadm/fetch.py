"""Fetches what a node is made of into .lab: a Debian root, Kubernetes, and the images of the static pods."""

import hashlib
import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

from tests.lab.install import LAB, install, program

# They join in different orders: 1.31 registers its Node first, and 1.34 joins etcd first.
VERSIONS = ("v1.34.3", "v1.31.4")
# Tanzu's name for the images that a node already has. Nothing listens there.
REPOSITORY = "localhost:5000/vmware.io"
PAUSE = f"{REPOSITORY}/pause:3.10"
ETCD_TAG = "3.4.16-0"
FOLDER = LAB / "nodes"
DEBIAN = FOLDER / "debian"
PACKAGES = """
    base-files base-passwd bash busybox-static cloud-init conntrack containerd containernetworking-plugins
    coreutils dash ethtool findutils grep hostname iproute2 iptables libc-bin login mawk mount nftables
    openssh-server passwd procps runc sed sudo systemd util-linux
"""
# What the packages' own scripts would have made.
LINKS = {"usr/bin/awk": "mawk", "usr/sbin/iptables": "iptables-nft", "usr/sbin/ip6tables": "ip6tables-nft"}
COPIES = {
    "etc/passwd": "usr/share/base-passwd/passwd.master",
    "etc/group": "usr/share/base-passwd/group.master",
    "etc/nsswitch.conf": "usr/share/libc-bin/nsswitch.conf",
}


def fetch() -> None:
    _once(DEBIAN, PACKAGES, _unpack_debian)
    install("grpcurl")
    for version in VERSIONS:
        install(version)
        _once(images(version), f"{PAUSE} {ETCD_TAG}", lambda folder, v=version: _write_images(folder, v))


def images(version: str) -> Path:
    return FOLDER / f"images-{version}"


def _once(folder: Path, recipe: str, make) -> None:
    stamp = folder.with_name(f"{folder.name}.made")
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Making {folder}", flush=True)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        stamp.write_text(recipe)


def _unpack_debian(root: Path) -> None:
    """apt gets a state of its own, so it installs nothing on the host. No package's script runs."""
    state = FOLDER / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    (state / "conf").write_text(
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    )
    options = {"Dir::State": state, "Dir::State::status": state / "status", "Dir::Cache": state}
    apt = ["apt-get", "-qq", "-c", state / "conf", *(f"-o{name}={value}" for name, value in options.items())]
    # A source that does not answer matters only if a package is then missing.
    subprocess.run([*apt, "-oAcquire::Retries=0", "update"], capture_output=True)
    _run(*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES.split())
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    unpack = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink -C "$1"'
    for package in sorted((state / "archives").glob("*.deb")):
        _run("bash", "-o", "pipefail", "-c", unpack, package, root)
    shutil.rmtree(state)
    for link, target in LINKS.items():
        (root / link).symlink_to(target)
    for copy, original in COPIES.items():
        shutil.copy(root / original, root / copy)
    _run("chroot", root, "pwconv")
    _run("chroot", root, "useradd", "--system", "sshd")
    # Or each node would compile cloud-init again.
    _run(
        "chroot",
        root,
        "python3",
        "-m",
        "compileall",
        "-q",
        *(f"/{p.relative_to(root)}" for p in root.glob("usr/lib/python3*")),
    )


def _write_images(folder: Path, version: str) -> None:
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        _write_image(folder / f"{name}.tar", f"{REPOSITORY}/{name}:{version}", [LAB / version / "bin" / name])
    _write_image(folder / "etcd.tar", f"{REPOSITORY}/etcd:{ETCD_TAG}", [program("etcd"), program("etcdctl")])
    _write_image(folder / "pause.tar", PAUSE, [DEBIAN / "bin/busybox"], ["busybox", "sleep", "365d"])


def _write_image(path: Path, name: str, programs: list[Path], entrypoint: list[str] | None = None) -> None:
    """The format of `docker save`, with one layer of programs that need no library."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as archive:
        for file in programs:
            archive.add(file, f"usr/local/bin/{file.name}")
        # Kubernetes' programs name the dynamic loader all the same.
        archive.add(DEBIAN / "usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", "lib64/ld-linux-x86-64.so.2")
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin"], "Entrypoint": entrypoint},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer.getvalue()).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    members = {
        "layer.tar": layer.getvalue(),
        "config.json": json.dumps(config).encode(),
        "manifest.json": json.dumps(manifest).encode(),
    }
    with tarfile.open(path, "w") as archive:
        for member, data in members.items():
            header = tarfile.TarInfo(member)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))


def _run(*command: object) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Could not make the nodes' root. {words[0]} said:\n{done.stderr[-1500:]}")
