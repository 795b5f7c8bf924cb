import pytest

from ghost_encoder.fingerprint import code_fingerprint

SOURCES = {
    "job.py": (
        "from lib.part import deep\nimport lib.store\ndef run():\n    from lib.lazy import x\n"
    ),
    "part/deep.py": (
        '"""Doc."""\nclass A:\n    def f(self, n=None):\n        return f"{n!r:>4} é", 1.0\n'
    ),
    "part/words.txt": "one\n",
    "lazy.py": "x = 1\n",
    "store.py": "x = 1\n",
    "unrelated.py": "x = 1\n",
}


def fingerprint(folder, file="job.py", old="", new=""):
    for name, source in SOURCES.items():
        path = folder / "lib" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source.replace(old, new) if name == file else source, encoding="utf-8")
    return code_fingerprint(folder / "lib" / "job.py", folder / "lib")


@pytest.mark.parametrize(
    ("edit", "matters"),
    [
        (("part/deep.py", "Doc.", "Other words."), False),
        (("part/deep.py", "class A:", "# Why.\n\nclass A:  "), False),
        (("unrelated.py", "1", "2"), False),
        (("store.py", "1", "2"), False),
        (("part/deep.py", "1.0", "1"), True),
        (("part/deep.py", "None", "''"), True),
        (("lazy.py", "1", "2"), True),
        (("part/words.txt", "one", "two"), True),
    ],
)
def test_only_logic_that_the_job_reaches_matters(tmp_path, edit, matters):
    assert (fingerprint(tmp_path / "a") != fingerprint(tmp_path / "b", *edit)) == matters


def test_every_python_version_gives_the_same_fingerprint(tmp_path):
    assert fingerprint(tmp_path) == "720d20de6c595604"
