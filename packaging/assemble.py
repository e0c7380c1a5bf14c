#!/usr/bin/env python3
"""Makes a release's files from its binaries: archives, Claude Desktop bundles, checksums and the MCP registry entry."""

import argparse
import hashlib
import json
import tarfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text())
VERSION: str = CARGO["workspace"]["package"]["version"]
DESCRIPTION: str = CARGO["package"]["description"]
DOCUMENTS = [ROOT / name for name in ("README.md", "LICENSE-APACHE", "LICENSE-MIT", "NOTICE")]
BUNDLED_PLATFORMS = {"apple-darwin": "darwin", "windows-msvc": "win32", "linux-musl": "linux"}


def manifest(program: str, platform: str) -> dict[str, object]:
    folder = {"type": "directory", "title": "Project folder", "description": "Where APKs and other files may be."}
    allow = {"type": "string", "title": "Allow without asking", "description": "Tools, such as adb_install,adb_shell."}
    settings = {"ADBWIRE_PROJECT_ROOT": "${user_config.project_root}", "ADBWIRE_ALLOW": "${user_config.allow}"}
    return {
        "manifest_version": "0.3",
        "name": "adbwire",
        "version": VERSION,
        "description": DESCRIPTION,
        "author": {"name": "The adbwire contributors"},
        "license": CARGO["workspace"]["package"]["license"],
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {"command": "${__dirname}/" + program, "args": ["mcp"], "env": settings},
        },
        "user_config": {"project_root": folder | {"required": True}, "allow": allow | {"default": "adb_install"}},
        "compatibility": {"platforms": [platform]},
    }


def pack(binary: Path, out: Path) -> None:
    target = binary.parent.name
    binary.chmod(0o755)  # Artifacts lose their modes.
    with tarfile.open(out / f"adbwire-{target}.tar.gz", "w:gz") as archive:
        for file in [binary, *DOCUMENTS]:
            archive.add(file, file.name)
    if platform := next((name for end, name in BUNDLED_PLATFORMS.items() if target.endswith(end)), None):
        with zipfile.ZipFile(out / f"adbwire-{target}.mcpb", "w", zipfile.ZIP_DEFLATED) as bundle:
            bundle.writestr("manifest.json", json.dumps(manifest(binary.name, platform), indent=2))
            for file in [binary, *DOCUMENTS]:
                bundle.write(file, file.name)


def registry_entry(repository: str, tag: str, hashes: dict[str, str]) -> dict[str, object]:
    home = f"https://github.com/{repository}"
    return {
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": f"io.github.{repository}",
        "description": DESCRIPTION,
        "version": VERSION,
        "repository": {"url": home, "source": "github"},
        "packages": [
            {
                "registryType": "mcpb",
                "identifier": f"{home}/releases/download/{tag}/{name}",
                "fileSha256": digest,
                "transport": {"type": "stdio"},
            }
            for name, digest in hashes.items()
            if name.endswith(".mcpb")
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="OWNER/NAME on GitHub")
    parser.add_argument("tag")
    parser.add_argument("binaries", type=Path, help="holds TARGET/adbwire or TARGET/adbwire.exe for each target")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    if options.tag != f"v{VERSION}":
        parser.error(f"Cargo.toml has version {VERSION}")
    options.out.mkdir()
    for binary in options.binaries.glob("*/adbwire*"):
        pack(binary, options.out)
    hashes = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(options.out.iterdir())}
    (options.out / "SHA256SUMS").write_text("".join(f"{digest}  {name}\n" for name, digest in hashes.items()))
    entry = registry_entry(options.repository, options.tag, hashes)
    (options.out / "server.json").write_text(json.dumps(entry, indent=2) + "\n")


main()
