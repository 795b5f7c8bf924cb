"""The miniature audio models and their jobs, written once for all tests."""

import tempfile
from functools import cache
from pathlib import Path

from ghost_encoder.audio.clews_job import ClewsJob
from ghost_encoder.audio.embed_job import EmbedJob
from ghost_encoder.audio.settings import ClewsSettings, EmbedSettings
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.demo.listeners import write_listeners


@cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    write_listeners(Path(folder.name), seed=0)
    return folder


def miniature(name):
    return Checkpoint(folder=Path(_folder().name) / name)


def embed_job(**settings):
    return EmbedJob(EmbedSettings(**settings), *map(miniature, ("clap", "muq", "muq_backbone")))


def clews_job(**settings):
    return ClewsJob(ClewsSettings(**settings), miniature("clews"))
