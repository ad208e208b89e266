import shlex
import struct

import numpy as np
import pytest

from kwsnas.data.dumps.reading import read_dump
from tests.example.bench import STRICT, ZIG_CC, drops_in, events_in, make, run

PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")


@pytest.fixture(scope="module")
def listen(bench, tool):
    make(
        bench.folder,
        "host",
        f"CC={tool('gcc')}",
        f"CFLAGS={' '.join(STRICT)} -O1 -fsanitize=undefined",
    )
    return bench.folder / "example/build/listen"


def chunk(tag, body, size=None):
    return (
        tag + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def form(rate, encoding=1, channels=1, bits=16, more=b""):
    frame = channels * bits // 8
    return chunk(
        b"fmt ", struct.pack("<HHIIHH", encoding, channels, rate, rate * frame, frame, bits) + more
    )


def extensible(rate, guid=PCM_GUID, bits=16):
    return form(rate, 0xFFFE, bits=bits, more=struct.pack("<HHI", 22, bits, 4) + guid)


def riff(*chunks):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks))


def test_a_file_and_a_pipe_give_the_events_of_detect(bench, listen):
    log = run(listen, bench.wav).stdout
    assert (events_in(log), drops_in(log)) == (bench.events, ([], 0))
    for piped in (bench.pcm.tobytes(), bench.pcm.tobytes() + b"\x7f", bench.wav.read_bytes()):
        assert run(listen, "-", input=piped).stdout == log


def test_wav_headers_may_vary(bench, listen, tmp_path):
    rate, sound, tags = (
        bench.rate,
        bench.pcm[:3000].tobytes(),
        chunk(b"LIST", b"INFOdata" * 40 + b"!"),
    )
    data = chunk(b"data", sound)
    for wav in (
        riff(tags, form(rate), tags, data, tags),
        riff(chunk(b"JUNK", b""), extensible(rate), chunk(b"fact", bytes(4)), data),
        riff(form(rate, more=bytes(2)), data),
        riff(form(rate), chunk(b"data", sound, size=0)),
        riff(form(rate), chunk(b"data", sound, size=2**32 - 1)),
        riff(form(rate), chunk(b"data", sound, size=2**31)),
    ):
        (tmp_path / "log").write_text(run(listen, "--dump", "-", input=wav).stdout)
        [(position, pcm)] = read_dump(tmp_path / "log", None, None).pieces
        assert np.array_equal(np.trim_zeros(pcm, "b"), np.trim_zeros(bench.pcm[position:3000], "b"))


def test_other_audio_is_refused_with_the_reason(bench, listen, tmp_path):
    rate, data = bench.rate, chunk(b"data", bytes(64))
    for wav, reason in (
        (riff(form(44100), data), "at 44100 Hz. It must be"),
        (riff(form(rate, channels=2), data), "2-channel"),
        (riff(extensible(rate, bits=24), data), "is 24-bit PCM"),
        (riff(extensible(rate, b"\3" + PCM_GUID[1:], 32), data), "32-bit float or compressed"),
        (riff(form(rate), data)[:30], "cut short"),
        (riff(data, form(rate)), "damaged"),
        (riff(chunk(b"LIST", b"", size=2**32 - 1), form(rate), data), "damaged"),
        (b"OggS" + bytes(100), "not a WAV file"),
        (b"", "not a WAV file"),
    ):
        (tmp_path / "in.wav").write_bytes(wav)
        assert reason in run(listen, tmp_path / "in.wav", status=2).stderr
    assert "Cannot open" in run(listen, tmp_path / "none.wav", status=2).stderr
    assert "Cannot read" in run(listen, tmp_path, status=2).stderr
    assert "Usage" in run(listen, "--help", status=2).stderr


@pytest.mark.parametrize("target", ["x86_64-windows-gnu", "aarch64-macos"])
def test_the_port_compiles_for_windows_and_macos(bench, tmp_path, target):
    example = bench.folder / "example"
    flags = ["-target", target, *STRICT, "-I../include", "-Iapp", "-c", "ports/host.c"]
    run(*shlex.split(ZIG_CC), *flags, "-o", tmp_path / "host.o", cwd=example)
    threads = b"CreateThread" if "windows" in target else b"pthread_create"
    assert threads in (tmp_path / "host.o").read_bytes()
