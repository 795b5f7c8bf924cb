"""Reads any common audio file as one channel."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ghost_encoder.errors import GhostError

MAX_SECONDS = 3600
MAX_RATE = 384_000
# FFmpeg would also open playlists, and with them whatever files and addresses they name.
_CONTAINERS = "aac,aiff,ape,asf,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"
_BLOCK_FRAMES = 1 << 16
_MAX_BAD_PACKETS = 10
_MAX_LOST_SECONDS = 1
_NO_AUDIO = "It cannot be read: it holds no audio. Replace it."


@dataclass(frozen=True)
class Audio:
    """One channel: float32 `samples` shaped (frames,), at `rate` Hz."""

    samples: np.ndarray
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> np.ndarray:
        if rate == self.rate:
            return self.samples
        import soxr

        return soxr.resample(self.samples, self.rate, rate)


def read_audio(path: Path) -> Audio:
    """Decode a file's first audio stream and average its channels.

    Raises:
        GhostError: If it is damaged, is not audio, or lasts over `MAX_SECONDS`. The message does
            not name the file, so that it reads the same wherever the project lies.
    """
    import av

    options = {"format_whitelist": _CONTAINERS}
    try:
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise GhostError(_NO_AUDIO)
            audio = _decode(container.streams.audio[0])
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", "its format changes midway")
        raise GhostError(f"It cannot be read as audio ({reason}). Replace it.") from error
    if not np.isfinite(audio.samples).all():
        raise GhostError("Some of its samples are not finite. Replace it.")
    return audio


def _decode(stream: Any) -> Audio:
    import av

    if not stream.rate:
        raise GhostError(_NO_AUDIO)
    if stream.rate > MAX_RATE:
        raise GhostError(f"Its sample rate is {stream.rate} Hz. Convert it to 48,000 Hz.")
    stream.thread_count = 1  # Files are read in parallel already.
    planar = av.AudioResampler("fltp", rate=stream.rate, frame_size=_BLOCK_FRAMES)
    blocks: list[np.ndarray] = []
    for frame in _frames(stream):
        blocks += [block.to_ndarray().mean(axis=0) for block in planar.resample(frame)]
        if len(blocks) * _BLOCK_FRAMES > MAX_SECONDS * stream.rate + _BLOCK_FRAMES:
            raise GhostError(f"It lasts over {MAX_SECONDS // 60} minutes. Cut out the song.")
    if not blocks:
        raise GhostError(_NO_AUDIO)
    audio = Audio(np.concatenate(blocks), stream.rate)
    # The length of an MP3 or raw AAC file is often only FFmpeg's guess.
    if stream.duration and stream.container.format.name not in ("mp3", "aac"):
        stated = float(stream.duration * stream.time_base)
        if audio.seconds < stated - _MAX_LOST_SECONDS:
            raise GhostError(
                f"Only {audio.seconds:.0f} of its {stated:.0f} s can be read. Replace it."
            )
    return audio


def _frames(stream: Any) -> Iterator[Any]:
    """Yield every frame and then None. A few bad packets, such as stray tags, are passed over."""
    import av

    bad_packets = 0
    for packet in stream.container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if (bad_packets := bad_packets + 1) > _MAX_BAD_PACKETS:
                raise
            continue
        for frame in frames:
            frame.pts = None
            yield frame
    yield None
