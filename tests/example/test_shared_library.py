import ctypes
import io
import re

from elftools.elf.elffile import ELFFile

from kwsnas.codegen.library import PUBLIC_SYMBOLS
from kwsnas.codegen.templates import firmware_file
from kwsnas.spec.cores import Core
from tests.benchmark.cases import heavy, library_of
from tests.example.bench import ZIG_CC, events_in, make, run, write_untrained

VISIBLE = {*PUBLIC_SYMBOLS, *re.findall(r"(kws_\w+)\(", firmware_file("example/shared/queries.h"))}


class Event(ctypes.Structure):
    _fields_ = [("label", ctypes.c_int), ("score", ctypes.c_int), ("sample", ctypes.c_uint64)]


def check_file(path):
    elf = ELFFile(io.BytesIO(path.read_bytes()))
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    assert {each.name for each in symbols if each["st_shndx"] != "SHN_UNDEF"} == VISIBLE
    assert {segment["p_align"] for segment in elf.iter_segments("PT_LOAD")} == {16384}


def heard_through_ctypes(path, bench):
    kws, events = ctypes.CDLL(str(path)), []
    kws.kws_state_bytes.restype = ctypes.c_size_t
    kws.kws_label.restype = kws.kws_model_id.restype = ctypes.c_char_p
    labels = tuple(kws.kws_label(label).decode() for label in range(kws.kws_num_labels()))
    assert labels == bench.export.model.labels
    assert kws.kws_label(-1) is kws.kws_label(len(labels)) is None
    assert kws.kws_num_keywords() == len(labels) - 2
    assert (kws.kws_sample_rate_hz(), kws.kws_block_samples()) == (bench.rate, bench.block)
    assert b'MODEL_ID "%s"' % kws.kws_model_id() in bench.export.read("include/kws.h")

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(Event))
    def on_keyword(_, event):
        events.append((event[0].sample, event[0].score, labels[event[0].label]))

    size = kws.kws_state_bytes()
    state = ctypes.create_string_buffer(b"\x55" * (size + 8), size + 8)
    kws.kws_init(state, on_keyword, None)
    kws.kws_push(state, bench.played.tobytes(), ctypes.c_size_t(len(bench.played)))
    assert state.raw[size:] == b"\x55" * 8
    return events


def test_make_builds_a_library_that_needs_no_header(bench, tool, tmp_path):
    make(bench.folder, "shared", f"CC={tool('gcc')}", f"BUILD={tmp_path}")
    check_file(tmp_path / "libkws.so")
    assert heard_through_ctypes(tmp_path / "libkws.so", bench) == bench.events


def test_cmake_builds_the_library_and_the_host_port(bench, tool, tmp_path):
    run(tool("cmake"), "-S", bench.folder / "example", "-B", tmp_path)
    run("cmake", "--build", tmp_path)
    check_file(tmp_path / "libkws.so")
    assert heard_through_ctypes(tmp_path / "libkws.so", bench) == bench.events
    assert events_in(run(tmp_path / "listen", bench.wav).stdout) == bench.events


def test_windows_sees_the_same_names():
    assert set(re.findall(r"kws_\w+", firmware_file("example/shared/visible.def"))) == VISIBLE


def test_a_library_for_android_has_neon_and_passes_the_self_test(tool, tmp_path):
    write_untrained(tmp_path, library_of(heavy(), Core.A55))
    compiler = f"CC={ZIG_CC} -target aarch64-linux-android -ffreestanding -nostdlib"
    make(tmp_path, "shared", "SYSTEM=Android", compiler)
    check_file(built := tmp_path / "example/build/libkws.so")
    assert re.search(
        r"smlal2?\tv\d+\.\dh|smlal2?\tv\d+\.\ds",
        run(tool("aarch64-linux-gnu-objdump"), "-d", built).stdout,
    )

    gcc, sources = tool("aarch64-linux-gnu-gcc"), ["board/selftest.c", "board/startup.c", built]
    flags = ["-O1", "-ffreestanding", "-nostdlib", "-Iinclude", "-Wl,--entry=board_reset"]
    run(gcc, *flags, *sources, "-o", "selftest", cwd=tmp_path)
    loading = ["-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={built.parent}"]
    assert "passed" in run(tool("qemu-aarch64"), *loading, tmp_path / "selftest").stdout
