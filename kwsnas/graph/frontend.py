"""The audio front end: 16-bit PCM in, one frame of uint8 features out every hop."""

from typing import Self

from pydantic import Field, model_validator

from kwsnas.graph import frontend_tables
from kwsnas.spec.model import Value

FEATURE_ZERO = 128
"""The feature code that a network reads as zero."""

SMALLEST_FFT = 128
LARGEST_FFT = 1024


class FrontEnd(Value):
    """Frame i is computed from samples [i * hop, i * hop + window), and from none after them."""

    sample_rate_hz: int = Field(ge=4_000, le=48_000)
    """Of the microphone's audio. The profile must allow it."""
    window_ms: float = Field(gt=0, le=1_000)
    """The audio in one frame."""
    hop_ms: float = Field(gt=0, le=1_000)
    """From one frame to the next."""
    bands: int = Field(ge=4, le=128)
    """Mel bands."""
    mfcc: int | None = Field(default=None, ge=1)
    """How many cepstral coefficients to keep; None gives the log-mel bands themselves."""
    high_pass: bool = False
    """Take the first difference of the samples: removes DC, weakens hum, whitens speech."""
    level_tracking: bool = False
    """Give each band relative to its own background, so that gain and steady noise cancel."""

    @property
    def window_samples(self) -> int:
        return round(self.window_ms * self.sample_rate_hz / 1000)

    @property
    def hop_samples(self) -> int:
        return round(self.hop_ms * self.sample_rate_hz / 1000)

    @property
    def fft_size(self) -> int:
        return max(SMALLEST_FFT, 1 << (self.window_samples - 1).bit_length())

    @property
    def features(self) -> int:
        """Values a frame."""
        return self.mfcc or self.bands

    def frames(self, samples: int) -> int:
        """How many frames that many samples complete."""
        return max(0, (samples - self.window_samples) // self.hop_samples + 1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_even_samples("window_ms", self.window_ms)
        self._check_even_samples("hop_ms", self.hop_ms)
        if not SMALLEST_FFT // 2 <= self.window_samples <= LARGEST_FFT:
            raise ValueError(
                f"window_ms {self.window_ms:g} is {self.window_samples} samples at "
                f"{self.sample_rate_hz} Hz; a window holds {SMALLEST_FFT // 2} to {LARGEST_FFT}"
            )
        if self.hop_samples > self.window_samples:
            raise ValueError(
                f"hop_ms {self.hop_ms:g} is longer than window_ms {self.window_ms:g}, "
                "so some audio would never be heard"
            )
        if self.features > self.bands:
            raise ValueError(f"mfcc {self.mfcc} is more than the {self.bands} bands can give")
        if frontend_tables.mel_bank(self.sample_rate_hz, self.fft_size, self.bands).has_empty_band:
            raise ValueError(
                f"{self.bands} bands are too many for a {self.fft_size}-point FFT at "
                f"{self.sample_rate_hz} Hz: a low band would be empty; "
                "use fewer bands or a longer window"
            )
        return self

    def _check_even_samples(self, key: str, milliseconds: float) -> None:
        # The C keeps two samples in a word.
        pair_ms = 2000 / self.sample_rate_hz
        pairs = milliseconds / pair_ms
        nearest = max(1, round(pairs))
        if abs(pairs - nearest) > 1e-3:
            raise ValueError(
                f"{key} {milliseconds:g} is {2 * pairs:g} samples at {self.sample_rate_hz} Hz, "
                f"not a whole even number; the nearest that works is {nearest * pair_ms:.8g}"
            )
