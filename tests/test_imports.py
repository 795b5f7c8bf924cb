"""Imports run one way, as docs/architecture.md draws them."""

import re

from ghost_encoder.fingerprint import PACKAGE

BASE = {"corpus", "acestep", "audio", "probing", "execution"}
ALLOWED = {
    **{name: set() for name in BASE},
    "audio": {"execution"},
    "demo": BASE,
    "study": BASE,
    "report": BASE | {"study"},
}


def test_no_part_imports_one_above_or_beside_it():
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {imported}"
        for part, allowed in ALLOWED.items()
        for file in (PACKAGE / part).rglob("*.py")
        for imported in re.findall(r"(?:from|import) ghost_encoder\.(\w+)", file.read_text())
        if imported in {*ALLOWED, "doctor", "cli"} - allowed - {part}
    ]
    assert wrong == []
