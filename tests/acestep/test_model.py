import numpy as np
import pytest
import torch

from benchmarks.obvious import build_pipeline, generate_with_pipeline
from ghost_encoder.acestep import vae
from ghost_encoder.acestep.denoising import _correct_wavelet_bands, timesteps
from ghost_encoder.acestep.lm.plan import Plan
from ghost_encoder.acestep.model import Encoders, Generator, Song
from ghost_encoder.acestep.request import Edit, Request
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.errors import GhostError
from tests.acestep.oracle import CODES, relative_error

SETTINGS = GenerateSettings(duration=10, dtype="float32", steps=2)
SHORT, LONG = "la la land", "over the hill and under the sea " * 3
PLANS = [
    Plan("Slow.", 84, "C major", 3, "en", tuple(CODES)),
    Plan("A fast jig.", 170, "D minor", 6, "en", tuple(CODES[::-1])),
]


@pytest.fixture(scope="module")
def model(official):
    return Generator(official, SETTINGS, "cpu")


@pytest.mark.parametrize("plans", [[None, None], PLANS], ids=["nocot", "cot"])
def test_a_batch_equals_diffusers_pipeline_on_each_song_alone(official, model, plans):
    requests = [Request(SHORT, plans[0]), Request(LONG, plans[1])]
    pipeline = build_pipeline(official, "cpu", torch.float32)
    for request, song in zip(requests, model.generate(requests), strict=True):
        audio, pooled = generate_with_pipeline(pipeline, request, SETTINGS, model.noise(0))
        assert relative_error(song.mastered(), audio) < 1e-4
        for family, expected in pooled.items():
            assert relative_error(song.activations[family], expected) < 1e-4, family


@pytest.mark.gpu
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-2), ("bfloat16", 0.1)])
def test_the_gpu_agrees_with_the_cpu(official, model, dtype, tolerance):
    requests = [Request(SHORT, PLANS[0]), Request(LONG, PLANS[1])]
    on_gpu = Generator(official, SETTINGS.model_copy(update={"dtype": dtype}), "cuda")
    for actual, expected in zip(on_gpu.generate(requests), model.generate(requests), strict=True):
        assert relative_error(actual.waveform, expected.waveform) < tolerance
        assert relative_error(actual.activations["post"], expected.activations["post"]) < tolerance


def test_shared_noise_makes_the_first_state_the_same_for_all_songs(model):
    first, second, reseeded = model.generate(
        [Request(SHORT), Request(LONG), Request(SHORT, noise_seed=1)]
    )
    pre = [song.activations["pre"][0, 0] for song in (first, second, reseeded)]
    np.testing.assert_allclose(pre[0], pre[1], atol=1e-6)
    assert relative_error(pre[2], pre[0]) > 0.01
    assert relative_error(first.activations["post"][0, 0], second.activations["post"][0, 0]) > 0.01


def test_the_encoders_alone_give_the_sites_of_a_generation(official, model):
    (alone,) = Encoders(official, SETTINGS, "cpu").encode([Request(LONG)])
    (song,) = model.generate([Request(LONG)])
    assert song.activations.keys() - alone.keys() == {"pre", "cross", "post"}
    for family, values in alone.items():
        np.testing.assert_array_equal(values, song.activations[family])


def test_a_caption_dilutes_the_merged_mean_but_not_that_of_the_lyric_tokens(model):
    plain, planned = model.encoders.encode([Request(LONG), Request(LONG, PLANS[1])])
    assert relative_error(planned["key"], plain["key"]) > 0.01
    assert relative_error(planned["key_lyric"], plain["key_lyric"]) < 1e-6


@pytest.mark.parametrize(
    ("site", "pick"),
    [("lyric_layer/3", lambda a: a["lyric_layer"][3])]
    + [(name, lambda a, name=name: a[name]) for name in ("lyric_output", "merged")],
)
def test_an_edit_maps_its_site_and_its_song_only(model, site, pick):
    rng = np.random.default_rng(0)
    edit = Edit(site, rng.normal(size=(64, 2)), rng.normal(size=(2, 64)), rng.normal(size=64))
    (plain,) = model.encoders.encode([Request(SHORT)])
    edited, other = model.encoders.encode([Request(SHORT, edit=edit), Request(SHORT)])
    expected = pick(plain) - pick(plain) @ edit.reader @ edit.writer + edit.offset
    assert relative_error(pick(edited), expected) < 1e-5
    assert relative_error(edited["key"], plain["key"]) > 0.01
    assert relative_error(other["key"], plain["key"]) < 1e-5
    np.testing.assert_allclose(edited["lyric_layer"][2], plain["lyric_layer"][2], atol=1e-5)


def test_forgetting_is_repeatable_and_touches_only_the_lyric_encoder(official, model):
    (trained,) = model.encoders.encode([Request(LONG)])
    results = []
    for _ in range(2):
        encoders = Encoders(official, SETTINGS, "cpu")
        encoders.forget(0)
        results += encoders.encode([Request(LONG)])
    np.testing.assert_array_equal(results[0]["lyric_output"], results[1]["lyric_output"])
    np.testing.assert_array_equal(results[0]["token_embeddings"], trained["token_embeddings"])
    assert relative_error(results[0]["lyric_output"], trained["lyric_output"]) > 0.5


def test_lyrics_are_cut_at_upstreams_limit(model):
    (song,) = model.encoders.encode([Request("x y " * 2000)])
    assert song["lyric_tokens"] == 2048


def test_tiles_join_as_one_untiled_decoding(official, model, monkeypatch):
    monkeypatch.setattr(vae, "_TILE_FRAMES", 40)
    latents = model.noise(0)[:101]
    expected = vae.load_vae(official).decode(latents.T[None]).sample[0]
    np.testing.assert_allclose(model.decoder(latents), expected, atol=1e-5)


def test_the_schedule_is_upstreams_table():
    expected = [1, 0.9545, 0.9, 0.8333, 0.75, 0.6429, 0.5, 0.3, 0]
    np.testing.assert_allclose(timesteps(8, 3.0), expected, atol=1e-4)


def test_dcw_scales_each_band_of_an_explicit_haar_transform():
    latents, clean = torch.randn(2, 1, 6, 3, generator=torch.Generator().manual_seed(0))
    haar = torch.kron(torch.eye(3), torch.tensor([[1.0, 1], [1, -1]])) / 2**0.5
    gains = torch.tensor([0.05 * 0.75, 0.02 * 0.25] * 3)[:, None]
    expected = haar.T @ (haar @ latents + gains * (haar @ latents - haar @ clean))
    np.testing.assert_allclose(_correct_wavelet_bands(latents, clean, 0.75), expected, atol=1e-6)


@pytest.mark.parametrize(("value", "reason"), [(np.nan, "not finite"), (0.2, "silent")])
def test_bad_audio_is_an_error(value, reason):
    with pytest.raises(GhostError, match=reason):
        Song({}, np.full((2, 100), value), 48000).mastered()
