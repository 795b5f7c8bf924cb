import pytest
import torch

from ghost_encoder.acestep.lm.loading import load_language_model
from ghost_encoder.acestep.lm.planner import Planner
from ghost_encoder.demo.language_model import write_language_model
from tests.acestep.lm.songs import N_CODES, TEXTS


@pytest.fixture(scope="session")
def lm_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lm")
    write_language_model(folder, TEXTS, seed=0, n_codes=N_CODES)
    return folder


@pytest.fixture(scope="session")
def lm(lm_folder):
    return load_language_model(lm_folder, device="cpu", dtype=torch.float32)


@pytest.fixture(scope="session")
def tokenizer(lm):
    return lm[1]


@pytest.fixture(scope="session")
def planner(lm):
    return Planner(*lm, n_codes=N_CODES)
