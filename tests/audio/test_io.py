import av
import numpy as np
import pytest
import soundfile

from ghost_encoder.audio import io
from ghost_encoder.audio.flac import encode_flac
from ghost_encoder.audio.io import read_audio
from ghost_encoder.errors import GhostError
from tests.audio.sounds import chord, relative_error, write_flac


def compress(path, codec, samples, rate=48_000):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([samples] * 2), "fltp", "stereo")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


def test_flac_keeps_16_bits_clips_and_repeats_its_bytes(tmp_path):
    samples = np.random.default_rng(0).uniform(-1.2, 1.2, (2, 100_000)).astype(np.float32)
    audio = read_audio(write_flac(tmp_path / "a.flac", samples, 48_000))
    assert audio.rate == 48_000
    np.testing.assert_allclose(audio.samples, samples.clip(-1, 1).mean(axis=0), atol=2**-15)
    assert encode_flac(samples, 48_000) == (tmp_path / "a.flac").read_bytes()


@pytest.mark.parametrize("channels", [1, 2, 6, 8])
@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [
        ("wav", "PCM_16"),
        ("wav", "PCM_24"),
        ("wav", "DOUBLE"),
        ("aiff", "PCM_16"),
        ("flac", "PCM_24"),
    ],
)
def test_lossless_files_give_the_channel_mean(tmp_path, suffix, subtype, channels):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (9000, channels))
    path = tmp_path / f"Björk: 100% [live].{suffix}"
    soundfile.write(path, samples, 44_100, subtype)
    np.testing.assert_allclose(read_audio(path).samples, samples.mean(axis=1), atol=1e-4)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp3", "libmp3lame"), ("m4a", "aac"), ("aac", "aac"), ("opus", "libopus"), ("m4a", "alac")],
)
def test_compressed_files_keep_pitch_level_and_length(tmp_path, suffix, codec):
    samples = chord([440], seconds=2, rate=48_000)
    compress(tmp_path / f"a.{suffix}", codec, samples)
    # A wrong extension does no harm.
    audio = read_audio((tmp_path / f"a.{suffix}").rename(tmp_path / "a.wav"))
    assert audio.seconds == pytest.approx(2, abs=0.05)
    assert audio.samples.std() == pytest.approx(samples.std(), rel=0.1)
    assert np.abs(np.fft.rfft(audio.samples)).argmax() / audio.seconds == pytest.approx(440, abs=1)


def test_resampling_keeps_the_sound():
    resampled = io.Audio(chord([440, 900], noise=0), 8000).resampled(24_000)
    assert relative_error(resampled, chord([440, 900], rate=24_000, noise=0)) < 1e-2


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.wav", "a.m4a"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GhostError, match="Replace it"):
        read_audio(tmp_path / name)


def test_a_truncated_flac_is_refused(tmp_path):
    path = write_flac(tmp_path / "a.flac", chord([440]))
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(GhostError, match=r"Only \d of its 10 s"):
        read_audio(path)


def test_stray_bytes_in_an_mp3_are_passed_over(tmp_path):
    content = compress(tmp_path / "a.mp3", "libmp3lame", chord([440], 3, rate=48_000))
    tag = b"LYRICSBEGIN" + bytes(range(200)) * 9
    (tmp_path / "a.mp3").write_bytes(content[:20_000] + tag + content[20_000:] + tag)
    assert read_audio(tmp_path / "a.mp3").seconds == pytest.approx(3, abs=0.15)


def test_a_change_of_format_midway_is_refused(tmp_path):
    parts = [compress(tmp_path / "a.aac", "aac", chord([440], 2, r), r) for r in (48_000, 24_000)]
    (tmp_path / "a.aac").write_bytes(b"".join(parts))
    with pytest.raises(GhostError, match="changes midway"):
        read_audio(tmp_path / "a.aac")


def test_a_playlist_is_not_followed(tmp_path):
    write_flac(tmp_path / "a.flac", chord([440]))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.flac\n")
    with pytest.raises(GhostError, match="cannot be read"):
        read_audio(tmp_path / "list.wav")


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.full(8000, np.nan), 8000, "FLOAT")
    with pytest.raises(GhostError, match="not finite"):
        read_audio(tmp_path / "a.wav")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(io, "MAX_SECONDS", 60)
    assert read_audio(write_flac(tmp_path / "a.flac", chord([440], 60))).seconds == 60
    with pytest.raises(GhostError, match="lasts over"):
        read_audio(write_flac(tmp_path / "b.flac", chord([440], 80)))
