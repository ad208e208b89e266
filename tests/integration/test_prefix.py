import logging
import re
import shutil

import numpy as np
import pytest

from kwsnas.calibrate.records import records_in
from kwsnas.codegen.prefix import Prefix
from kwsnas.codegen.reserved import why_reserved
from kwsnas.codegen.selftest import known_audio
from kwsnas.device import qemu
from kwsnas.device.image import Image
from kwsnas.errors import InputError
from kwsnas.export.folder import BENCHMARK_IMAGE, IMAGE, MANIFEST, Export
from kwsnas.export.verification import verify
from kwsnas.spec.cores import Core
from tests.commands import contents
from tests.integration.exports import AWKWARD_LABELS, run

OLD_NAME = re.compile(r"kws(?!nas|bench)[_.]|KWS_")


def test_no_old_name_is_left_but_in_the_labels(second):
    digests = Export(second.export).manifest.digests
    assert not [path for path in digests if "kws" in path]
    left = {
        path: [
            line
            for line in (second.export / path).read_text().splitlines()
            if OLD_NAME.search(line)
        ]
        for path in digests
        if not path.endswith((".elf", ".safetensors", MANIFEST))
    }
    assert left.pop("src/wake_settings.c") == [
        '    "kws_init",',
        '    "`kws` KWS_H",',
        '    "\\042 /* kws.h",',
    ]
    assert all('" /\\* kws.h' in line for line in left.pop("README.md"))
    assert not any(left.values())
    card = (second.export / "README.md").read_text().replace("\\", "")
    assert all(f"| {label} |" in card for label in AWKWARD_LABELS)
    for image in (IMAGE, BENCHMARK_IMAGE):
        symbols = Image((second.export / image).read_bytes()).symbols
        assert "wake_push" in symbols
        assert not [name for name in symbols if "kws" in name]


def test_the_headers_of_two_models_share_no_macro(first, second, tool):
    def macros(folder):
        headers = [word for path in folder.glob("include/*.h") for word in ("-include", path)]
        lines = run(tool("gcc"), "-dM", "-E", *headers, "-x", "c", "/dev/null").splitlines()
        return {re.split(r"\W", line)[2] for line in lines}

    ours = macros(first.export) ^ macros(second.export)
    texts = "".join(
        path.read_text() for made in (first, second) for path in made.export.glob("include/*.h")
    )
    assert set(re.findall(r"#define (\w+)", texts)) == ours


def test_it_is_verified_and_a_wrong_layer_is_named(second, tmp_path, caplog):
    result = verify(Export(second.export))
    assert (result.mismatch, caplog.text) == (None, "")
    for figure in ("flash_bytes", "network_cycles_per_step"):
        emulated, estimated = (
            getattr(c.usage, figure) for c in (result.emulated, result.estimated)
        )
        assert emulated == pytest.approx(estimated, rel=0.1)

    source = shutil.copytree(second.export, tmp_path / "fw") / "src" / "wake_network.c"
    pattern = r"(classifier_rescale_biases\[\d+\] = \{\s+)-?\d+"
    source.write_text(re.sub(pattern, r"\g<1>400000000", source.read_text()))
    mismatch = verify(Export(tmp_path / "fw")).mismatch
    assert mismatch.endswith("is layer classifier. Edited since the export: src/wake_network.c")


def test_it_listens_on_this_machine_as_the_reference_does(second):
    export, pcm = Export(second.export), known_audio(16_000)
    scores, events = export.spotter().push(pcm)
    np.testing.assert_array_equal(scores, export.model.reference(pcm).scores)
    assert events == export.model.reference(pcm).events


def test_its_images_run_and_its_benchmark_gives_a_record(second, tool):
    tool(qemu.PROGRAM)
    assert qemu.run((second.export / IMAGE).read_bytes(), Core.M4)[0] == 0
    status, printed = qemu.run((second.export / BENCHMARK_IMAGE).read_bytes(), Core.M4)
    [record] = records_in(printed.encode(), "QEMU")
    assert (status, record.emulated_worst_cycles > 0) == (0, True)


def test_it_is_kept_until_another_is_given(second, tmp_path, caplog):
    out = shutil.copytree(second.export, tmp_path / "fw")
    before = contents(out)
    with caplog.at_level(logging.INFO):
        second.write(out)
    assert "Keeping the prefix wake" in caplog.text
    assert contents(out) == before

    second.write(out, "kws")
    assert {path.name for path in contents(out)} == {
        path.name.replace("wake", "kws") for path in before
    }
    images = [Image((folder / IMAGE).read_bytes()) for folder in (out, second.export)]
    assert images[0].loadable == images[1].loadable


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        *((name, "must be a C name") for name in ("", "_", "2go", "a-b", "_a", "é", "a b", "a\n")),
        ("a__b", "two underscores"),
        ("a" * 33, "longer than"),
        ("KWS", "those of the default"),
        ("kws_pdm", "decimator"),
        ("class", "keyword"),
        ("String", "header"),
        ("uint_fast8", "type"),
        ("m", "library"),
        ("all", "build system"),
        ("link", "own files"),
        ("aux", "Windows"),
        ("range", "already has a range_t"),
        ("stem", "already has a stem_"),
        ("Startup", "already has a startup.c"),
    ],
)
def test_a_bad_prefix_is_refused_before_anything_is_written(first, prefix, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        first.write(tmp_path / "fw", prefix)
    assert not (tmp_path / "fw").exists()


def test_every_type_of_the_c_library_is_safe_from_a_prefix(tool, tmp_path):
    headers = "fenv inttypes locale math pthread semaphore signal stdatomic stddef stdio stdlib"
    headers += " sys/types threads time uchar wchar wctype"
    (tmp_path / "all.c").write_text("".join(f"#include <{name}.h>\n" for name in headers.split()))
    text = run(tool("gcc"), "-std=c11", "-E", "-P", tmp_path / "all.c")
    stems = set(re.findall(r"\b([a-z]\w*)_(?:t|init)\b", text))
    assert {"size", "int16", "mtx"} <= stems
    assert [stem for stem in stems if not why_reserved(stem)] == []


def test_good_prefixes():
    for name in ("kws", "kws2", "kws_door", "yes", "HeyYou", "integer", "timers"):
        assert Prefix.parse(name) == Prefix.parse(f"{name}_") == Prefix(name)


def test_c_is_renamed_around_its_strings():
    source = """#include "kws.h" /* kws_t isn't "kws" */
    char quote = '"'; kws_t kws; f("\\" kws_a /*", KWS_B, kws.c_field, my_kws_c); // kwsnas kws.h"""
    assert (
        Prefix("go").source(source)
        == """#include "go.h" /* go_t isn't "kws" */
    char quote = '"'; go_t kws; f("\\" kws_a /*", GO_B, kws.c_field, my_kws_c); // kwsnas go.h"""
    )
