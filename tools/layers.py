"""Checks that includes point the way that docs/architecture.md says, and that namespaces follow the folders."""

import re
import sys

from tools.servers.shared import ROOT


def allowed_uses() -> dict[str, set[str]]:
    """Reads the table of folders. "all above" means every folder of an earlier row."""
    uses: dict[str, set[str]] = {}
    table = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    for folder, cell in table:
        named = set(uses) if "all above" in cell else set(re.findall(r"\w+", cell))
        uses[folder] = named | {folder} | ({"base", "model"} if uses else set())
    return uses


def namespace_of(folder: str) -> str:
    return "freshet" if folder in ("base", "model") else f"freshet::{folder}"


def main() -> int:
    uses = allowed_uses()
    wrong = []
    for path in sorted((ROOT / "src").rglob("*.[ch]*")):
        name, content = path.relative_to(ROOT), path.read_text()
        folder = name.parts[1]
        for used in re.findall(r'^#include "(\w+)/', content, re.MULTILINE):
            if used not in uses.get(folder, set()):
                wrong.append(f"{name}: {folder}/ may not use {used}/")
        if not re.search(rf"^namespace {namespace_of(folder)}\b", content, re.MULTILINE):
            wrong.append(f"{name}: its namespace should be {namespace_of(folder)}")
    sys.stdout.writelines(f"{line}\n" for line in wrong)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
