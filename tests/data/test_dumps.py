import base64
import binascii
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.mishaps import BLOCK, MISHAPS
from kwsnas.data import DEMO_FOLDER, read_whole
from kwsnas.data.dumps.check import check
from kwsnas.data.dumps.dump import MOST_SAMPLES, Dump, Piece, Tick
from kwsnas.data.dumps.reading import read_dump
from kwsnas.errors import InputError
from tests.commands import kwsnas, kwsnas_json

RATE = 16_000


def with_hiss(sound, rms):
    noisy = sound + np.random.default_rng(0).normal(0, rms, len(sound))
    return noisy.round().clip(-32768, 32767).astype(np.int16)


@pytest.fixture(scope="module")
def speech():
    clips = [min((DEMO_FOLDER / word).iterdir()) for word in ("yes", "no", "stop", "go")]
    pause = np.zeros(3000, np.int16)
    sound = np.concatenate([part for clip in clips for part in (pause, read_whole(clip, RATE))])
    return with_hiss(sound / 4, 4)


def faults(dump, **options):
    return [each.kind for each in check(dump, **options).report.findings if each.is_fault]


def whole(pcm, block=BLOCK):
    return Dump((Piece(0, np.ascontiguousarray(pcm)),), RATE, block)


def log_of(pcm, true_rate=RATE):
    """As app_dump prints it; the example's tests read the real one."""
    bodies = []
    for start in range(0, len(pcm), 48):
        if start % 4800 == 0:
            time = round(2**32 - 1000 + 1e6 * start / true_rate) % 2**32
            bodies.append(f"clock:{RATE}:{BLOCK}:{start}:{time}:0")
        text = base64.b64encode(pcm[start : start + 48].tobytes()).decode().rstrip("=")
        bodies.append(f"audio:{start}:{text}")
    lines = (f"pcm1:{number}:{body}" for number, body in enumerate(bodies))
    return [f"{line}:{binascii.crc_hqx(line.encode(), 0):04x}" for line in lines]


def read(tmp_path, content, name="dump", rate=None):
    (tmp_path / name).write_bytes(
        content if isinstance(content, bytes) else "\n".join(content).encode()
    )
    return read_dump(tmp_path / name, rate, None)


@pytest.mark.parametrize("name", MISHAPS)
def test_each_mishap_is_named_and_nothing_else(speech, name):
    kinds, mishap = MISHAPS[name]
    assert faults(whole(mishap(speech))) == kinds


@pytest.mark.parametrize("name", ["big-endian", "unsigned", "24 bits in 32", "dead 32-bit channel"])
def test_a_misreading_is_mended_also_in_pieces_that_start_anywhere(speech, name):
    wrong = MISHAPS[name][1](speech)
    mended = check(whole(wrong)).mended
    assert np.array_equal(mended, speech[: len(mended)])
    pieces = tuple(Piece(start, wrong[start : start + 999]) for start in range(0, len(wrong), 1501))
    assert faults(Dump(pieces, RATE, BLOCK)) == MISHAPS[name][0]


def test_lost_blocks_are_found_without_knowing_their_size(speech):
    [finding] = check(whole(MISHAPS["every other block"][1](speech)[7:], None)).report.findings
    assert f"block of {BLOCK} samples" in finding.text


def test_real_speech_and_noise_are_no_faults_as_recorded_or_at_a_boards_level(real_speech):
    patterns = ["noise/*", "speech/validation/*", "wake_word/computer/*", "speech_commands/stop/*"]
    for pattern in patterns:
        paths = sorted(real_speech.glob(pattern))
        for path in paths[:: len(paths) // 4]:
            pcm = read_whole(path, RATE)[: 3 * RATE]
            for heard in (pcm, with_hiss(pcm * (300 / np.abs(pcm.astype(int)).max()), 1.3)):
                assert faults(whole(heard, None)) == [], path


def test_a_quiet_room_is_only_noted_and_a_louder_board_expects_more(speech):
    [finding] = check(whole(with_hiss(np.zeros(RATE), 1.3))).report.findings
    assert (finding.kind, finding.is_fault) == ("no_speech", False)
    faint = whole(with_hiss(speech / 30, 1))
    assert (faults(faint), faults(faint, board_dbfs=-25)) == ([], ["too_quiet"])


@given(
    st.lists(st.sampled_from([0, 1, -1, 255, 256, 4095, 32767, -32768]), min_size=1, max_size=9),
    st.integers(256, 700),
)
def test_any_pattern_gets_a_report_and_a_fault(pattern, length):
    assert faults(whole(np.resize(np.array(pattern, np.int16), length)))


@pytest.mark.parametrize(
    ("ticks", "kinds"),
    [
        ([(0, 0, 0), (16000, 990_100, 0)], []),
        ([(0, 0, 0), (16000, 970_123, 0)], ["wrong_rate"]),
        ([(0, 0, 0), (16000, 0, 0)], []),  # a board without a clock
        ([(0, 0, 0), (1500, 100_000, 0)], []),  # steps of 10 ms cannot tell
        ([(0, 0, 0), (8000, 500_000, 4), (16000, 1_000_000, 4)], ["dropped_blocks"]),
    ],
)
def test_the_clock_tells_the_true_rate_as_far_as_it_can(speech, ticks, kinds):
    dump = Dump((Piece(0, speech),), RATE, BLOCK, tuple(Tick(*tick) for tick in ticks))
    assert faults(dump) == kinds


@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: "\r\n".join(
            f"[12:00:{n % 60:02}.120] {x}" for n, x in enumerate(lines)
        ).encode(),
        lambda lines: "\n".join(
            f"\x1b[32mI (9) mic: {x}\x1b[0m\nradio: päket 7" for x in lines
        ).encode(),
        lambda lines: "\r".join(lines).encode("utf-16"),
        lambda lines: "\n".join(textwrap.fill(line, 80) for line in lines).encode(),
        lambda lines: b"\xff\x00\xfe" + "\n".join(f"{line}\n{line}" for line in lines).encode(),
    ],
    ids=["time stamps", "colours and other lines", "UTF-16", "wrapped", "noise and echoes"],
)
@pytest.mark.parametrize("length", [9600, 9601, 9602])
def test_a_log_is_read_as_a_terminal_saves_it(speech, tmp_path, saved, length):
    dump = read(tmp_path, saved(log_of(speech[:length])))
    assert np.array_equal(dump.joined(), speech[:length])
    assert (dump.rate_hz, dump.block_samples, dump.findings) == (RATE, BLOCK, ())


def test_lost_and_garbled_lines_are_no_fault_of_the_microphone(speech, tmp_path):
    lines = log_of(speech)
    lines[20] = lines[20][:50] + lines[20][50:60].swapcase() + lines[20][60:]
    lines[30] = lines[30][:70]
    del lines[300:303], lines[0]
    report, heard, _ = check(read(tmp_path, lines))
    [note] = report.findings
    assert (note.is_fault, "6 lines" in note.text) == (False, True)
    assert report.true_rate_hz == pytest.approx(RATE)
    assert len(heard) == len(speech)
    assert 0 < np.count_nonzero(heard != speech) <= 5 * 48


def test_the_last_of_several_dumps_counts(speech, tmp_path):
    dump = read(tmp_path, [*log_of(speech.byteswap()), *log_of(speech), log_of(speech)[0]])
    assert [finding.kind for finding in check(dump).report.findings] == ["several_dumps"]


def test_an_audio_file_is_checked_by_channel_and_against_the_wanted_rate(speech, studio):
    for other, kind in (
        (0 * speech, "dead_channel"),
        (speech, "doubled_channel"),
        (speech // 2, "stereo"),
    ):
        path = studio.encoded("a.wav", np.stack([other, speech], 1), "pcm_s24le", layout="stereo")
        dump = read_dump(path, None, None)
        assert np.array_equal(dump.joined(), speech)
        assert faults(dump) == [kind]
    assert faults(read_dump(studio.wav("b.wav", speech), 8000, None), wanted_hz=8000) == [
        "other_rate"
    ]


def test_only_the_start_of_a_long_dump_is_read(tmp_path):
    dump = read(tmp_path, bytes(2 * MOST_SAMPLES + 2), rate=RATE)
    assert (len(dump.joined()), dump.findings[0].kind) == (MOST_SAMPLES, "long")


@pytest.mark.parametrize(
    ("name", "content", "rate", "message"),
    [
        ("a", b"booted\n" * 200, RATE, "holds no dump"),
        ("a", ("booted\r\n" * 200).encode("utf-16"), RATE, "holds no dump"),
        ("a.log", bytes(range(256)) * 9, RATE, "holds no dump"),
        ("a", b"pcm1:1:audio:0:AAAAAAAA\n" * 99, RATE, "no whole dump"),
        ("a", bytes(9999), None, "Give its rate"),
        ("a", b"", RATE, "too few"),
        ("a.wav", bytes(9999), RATE, "damaged"),
    ],
)
def test_what_is_no_dump_is_refused(tmp_path, name, content, rate, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name, rate)


def test_the_command_names_faults_fails_and_writes_what_to_listen_to(speech, tmp_path):
    log = "\n".join(log_of(speech.byteswap(), true_rate=15_000)).encode()
    done = kwsnas("data", "--dump", "-", "--listen", tmp_path, input=log, status=1)
    assert "swapped" in done.stdout
    assert "15,000 samples come a second, not 16,000" in done.stdout
    assert np.array_equal(read_whole(tmp_path / "heard.wav", RATE), speech.byteswap())
    assert np.array_equal(read_whole(tmp_path / "mended.wav", RATE)[:9000], speech[:9000])

    speech.tofile(tmp_path / "raw")
    report = kwsnas_json("data", "--dump", tmp_path / "raw", "--rate", "16kHz")
    assert (report["samples"], report["true_rate_hz"], report["findings"]) == (
        len(speech),
        None,
        [],
    )
    assert (
        "not empty"
        in kwsnas("data", "--dump", tmp_path / "raw", "--listen", tmp_path, status=2).stderr
    )
    assert "are for a --dump" in kwsnas("data", "--rate", 8000, status=2).stderr
