"""Decoding of one local audio file, a few seconds at a time."""

import struct
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import soxr
from av.container import InputContainer
from numpy.typing import NDArray

from kwsnas.errors import InputError

Pcm = NDArray[np.int16]
Samples = NDArray[np.float32]  # mono, full scale at 1

EXTENSIONS = frozenset(
    {"aac", "aif", "aiff", "caf", "flac", "m4a", "mp3", "oga", "ogg", "opus", "wav", "webm"}
)
# FFmpeg goes by a file's content, and would follow a playlist that is named x.wav. It gets an open
# file, the containers of plain audio, and no protocol with which to open anything else.
_LOCAL_AUDIO_ONLY = {
    "format_whitelist": "aac,aiff,caf,flac,matroska,mov,mp3,ogg,w64,wav",
    "protocol_whitelist": "none",
}
_BLOCK_SAMPLES = 1 << 18
_LOWEST_RATE_HZ = 1000
_BAD_PACKET_SHARE = 0.01
_OPUS_INPUT_RATE = struct.Struct("<12xI")  # RFC 7845, section 5.1


class UnreadableError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


class Header(NamedTuple):
    rate_hz: int  # at which it was recorded
    seconds: float  # 0 where the file does not say


def read_header(path: Path) -> Header:
    with _opened(path) as container:
        codec = container.streams.audio[0].codec_context
        rate_hz = codec.sample_rate
        # Opus always decodes at 48 kHz, but remembers the rate that its encoder was given.
        if codec.name == "opus" and len(head := codec.extradata or b"") >= _OPUS_INPUT_RATE.size:
            rate_hz = min(rate_hz, _OPUS_INPUT_RATE.unpack_from(head)[0] or rate_hz)
        return Header(rate_hz, (container.duration or 0) / av.time_base)


def read_audio(path: Path, rate_hz: int) -> Iterator[Pcm]:
    """A file of any length as blocks of mono samples, in constant memory."""
    resampler = Resampler(rate_hz)
    for samples, own_rate_hz in decode(path):
        yield resampler.push(samples, own_rate_hz)
    yield resampler.finish()


def read_whole(path: Path, rate_hz: int) -> Pcm:
    return np.concatenate(list(read_audio(path, rate_hz)))


def decode(path: Path) -> Iterator[tuple[Samples, int]]:
    """At least one block of samples, each with its rate."""
    for block in _blocks(path):
        channels = _channels(block)
        mixed = channels[0] if len(channels) == 1 else channels.mean(axis=0)
        yield _scaled(mixed, channels.dtype, path), block.sample_rate


def decode_unmixed(path: Path) -> Iterator[tuple[Pcm, int]]:
    """As `decode`, but as PCM with a row for each channel."""
    for block in _blocks(path):
        channels = _channels(block)
        yield to_pcm(_scaled(channels, channels.dtype, path)), block.sample_rate


class Resampler:
    """Turns decoded blocks into PCM of one rate. Joined MP3 files change their rate midway."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._input_rate_hz = rate_hz
        self._stream: soxr.ResampleStream | None = None

    def push(self, samples: Samples, rate_hz: int) -> Pcm:
        if rate_hz != self._input_rate_hz:
            rest = self.finish()
            self._input_rate_hz = rate_hz
            self._stream = soxr.ResampleStream(rate_hz, self._rate_hz, 1)
            return np.concatenate([rest, self.push(samples, rate_hz)])
        return to_pcm(self._stream.resample_chunk(samples) if self._stream else samples)

    def finish(self) -> Pcm:
        nothing = np.zeros(0, np.float32)
        return to_pcm(self._stream.resample_chunk(nothing, last=True) if self._stream else nothing)


def to_pcm(samples: Samples) -> Pcm:
    pcm: Pcm = np.rint(samples.clip(-1, 32767 / 32768) * 32768).astype(np.int16)
    return pcm


def write_wav(path: Path, pcm: Pcm, rate_hz: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, wave.open(file, "wb") as output:
        output.setparams((1, 2, rate_hz, len(pcm), "NONE", ""))
        output.writeframes(pcm.tobytes())


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        if not path.is_file():
            raise UnreadableError(path, "it is not a file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise UnreadableError(path, "it is empty")
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=_LOCAL_AUDIO_ONLY, metadata_errors="ignore") as it,
        ):
            if not it.streams.audio or it.streams.audio[0].codec_context is None:
                raise UnreadableError(path, "it holds no audio that can be decoded")
            if (rate_hz := it.streams.audio[0].codec_context.sample_rate) < _LOWEST_RATE_HZ:
                raise UnreadableError(path, f"it is damaged (its sample rate is {rate_hz} Hz)")
            yield it
    except av.FFmpegError as error:
        raise UnreadableError(path, "it is damaged, or not WAV, FLAC, Ogg, MP3 or M4A") from error
    except OSError as error:
        raise UnreadableError(path, str(error.strerror).lower()) from error


def _blocks(path: Path) -> Iterator[av.AudioFrame]:
    with _opened(path) as container:
        # Frames are some 20 ms long: converting them one by one costs a third of the decoding.
        queue = av.AudioFifo()
        shape = None
        for frame in _frames(container, path):
            last_shape, shape = shape, (frame.sample_rate, frame.layout.name, frame.format.name)
            if shape != last_shape or queue.samples >= _BLOCK_SAMPLES:
                if block := queue.read():
                    yield block
                queue = av.AudioFifo()
            frame.pts = None  # or the queue insists that time stamps have no gaps
            queue.write(frame)
        if not (block := queue.read()):
            raise UnreadableError(path, "it holds no samples")
        yield block


def _frames(container: InputContainer, path: Path) -> Iterator[av.AudioFrame]:
    """Players pass over a rare bad packet, such as a tag in the middle of an MP3. So do we."""
    stream = container.streams.audio[0]
    stream.codec_context.thread_count = 1
    packets = bad = 0
    for packet in container.demux(stream):
        packets += 1
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            bad += 1
    if bad > _BAD_PACKET_SHARE * packets:
        raise UnreadableError(path, "its audio is damaged")


def _channels(frame: av.AudioFrame) -> NDArray[Any]:
    raw = frame.to_ndarray()
    return raw if frame.format.is_planar else raw.reshape(frame.samples, -1).T


def _scaled(values: NDArray[Any], stored_as: np.dtype[Any], path: Path) -> Samples:
    samples: Samples = values.astype(np.float32, copy=False)
    if stored_as.kind == "u":
        samples -= 128
    if stored_as.kind != "f":
        samples /= 2.0 ** (8 * stored_as.itemsize - 1)
    elif not np.isfinite(samples).all():
        raise UnreadableError(path, "some of its samples are not numbers")
    return samples
