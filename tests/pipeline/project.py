"""Drives a project as a user does: through `dvc`, `git` and `ghost`, in other processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ghost_encoder.params import read_yaml
from ghost_encoder.presets import write_params


@dataclass
class Project:
    root: Path
    extra_environment: dict = field(default_factory=dict)

    @property
    def environment(self):
        return os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "DVC_GLOBAL_CONFIG_DIR": str(self.root.parent / "dvc-config"),
            "DVC_SITE_CACHE_DIR": str(self.root.parent / "dvc-state"),
            **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
            **self.extra_environment,
        }

    def start(self, command):
        return subprocess.Popen(
            command.split(),
            cwd=self.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, command, *, fails=False):
        process = self.start(command)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        return output

    def commit(self):
        self.run("git add .")
        self.run("git commit -m Results")

    def copy_to(self, root):
        return Project(shutil.copytree(self.root, root))

    def set(self, changes):
        params = read_yaml(self.root / "params.yaml")
        for key, value in changes.items():
            *sections, name = key.split(".")
            place = params
            for section in sections:
                place = place[section]
            place[name] = value
        write_params(self.root / "params.yaml", params)

    def edit(self, file, old, new):
        text = (self.root / file).read_text()
        assert old in text
        (self.root / file).write_text(text.replace(old, new, 1))

    def stale(self):
        return set(json.loads(self.run("dvc status --json")))

    def metrics(self, stage):
        return json.loads((self.root / "metrics" / f"{stage}.json").read_text())

    def files(self, folder):
        return {path.name: path.read_bytes() for path in (self.root / folder).iterdir()}


def stages_run(output):
    return re.findall(r"Running stage '(\w+)'", output)


def computed(output):
    """How many songs each job had to compute, in order."""
    return [(job, int(count)) for job, count in re.findall(r"(\w+): (\d+) to compute", output)]
