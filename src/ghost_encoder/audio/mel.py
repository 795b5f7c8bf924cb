"""The log-mel spectrogram that CLAP and MuQ both start from."""

import torch
from torch import nn

_FLOOR = 1e-10


class LogMel(nn.Module):
    """Mel power in dB of centred Hann frames, given `filters` shaped (FFT bins, mels)."""

    filters: torch.Tensor
    taper: torch.Tensor

    def __init__(self, filters: torch.Tensor, hop: int) -> None:
        super().__init__()
        self.hop = hop
        self.register_buffer("taper", torch.hann_window(2 * (len(filters) - 1)), persistent=False)
        # Bins above the highest filter count for nothing.
        used = filters[: int(filters.nonzero()[:, 0].max()) + 1]
        self.register_buffer("filters", used.float(), persistent=False)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """From (batch, samples) to (batch, frames, mels)."""
        # A CPU is fastest on one window at a time, whose frames stay in its cache.
        parts = windows.split(1 if windows.is_cpu else len(windows))
        return 10 * torch.cat([self._power(part) for part in parts]).clamp_min_(_FLOOR).log10_()

    def _power(self, windows: torch.Tensor) -> torch.Tensor:
        spectrum = torch.stft(
            windows, len(self.taper), self.hop, window=self.taper, return_complex=True
        ).mT[..., : len(self.filters)]
        return spectrum.real.square().addcmul_(spectrum.imag, spectrum.imag) @ self.filters
