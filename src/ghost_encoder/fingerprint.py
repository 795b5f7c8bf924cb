"""A hash of the code behind a result, blind to comments, docstrings and formatting."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
# These decide when and where work runs and how it is filed, never what it gives.
_PLUMBING = (
    "checkpoints errors execution files fingerprint layout params refill settings stage store"
).split()


@cache
def code_fingerprint(source: str | Path, package: Path = PACKAGE) -> str:
    """Hash a source file, the package's modules that it reaches, and the data files beside them."""
    trees: dict[Path, ast.Module] = {}
    pending = [Path(source).resolve()]
    while pending:
        path = pending.pop()
        if path not in trees:
            trees[path] = ast.parse(path.read_text(encoding="utf-8"))
            pending.extend(_imported_files(trees[path], package.resolve()))
    folders = {path.parent for path in trees if package.resolve() in path.parent.parents}
    resources = {path for folder in folders for path in folder.rglob("*") if _is_resource(path)}
    described = [*map(_describe, trees.values()), *(p.read_text("utf-8") for p in resources)]
    return hashlib.sha256("\n".join(sorted(described)).encode()).hexdigest()[:16]


def _imported_files(tree: ast.Module, package: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for top, *parts in (module.split(".") for module in modules):
            if top == package.name and parts and parts[0] not in _PLUMBING:
                stem = package.joinpath(*parts)
                yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))


def _is_resource(path: Path) -> bool:
    return path.suffix in {".css", ".html", ".j2", ".js", ".json", ".lark", ".tex", ".txt", ".yaml"}


def _describe(node: object) -> str:
    """Like `ast.dump`, but the same in every Python version, and without docstrings."""
    if isinstance(node, list):
        return ",".join(_describe(item) for item in node if not _is_filler(item))
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = ((name, _describe(value)) for name, value in ast.iter_fields(node))
    shown = ",".join(f"{name}=[{text}]" for name, text in fields if text not in ("", "None"))
    return f"{type(node).__name__}({shown})"


def _is_filler(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
