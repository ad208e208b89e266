"""Writing an export over an earlier one."""

import json
import shutil
import sys
from itertools import count

import pytest

from kwsnas import storage
from kwsnas.errors import InputError
from kwsnas.export.folder import MANIFEST, Export
from kwsnas.export.replacing import UNFINISHED, replace_files
from kwsnas.export.verification import verify
from tests.commands import contents
from tests.integration.exports import run

INDEX = "model/index.json"
OLD = {"src/a.c": b"old\n", "gone/b.c": b"b\n", "same": b"same\n", "image": b"\0\r\n\1"}
NEW = {"src/a.c": b"new\n", "src/c.c": b"c\n", "same": b"same\n", "image": b"\0\r\n\2"}
NEWER = {"src/a.c": b"newer\n"}


def write(out, files):
    replace_files(out, files, INDEX, lambda digests: json.dumps({"digests": digests}, indent=1))


def held(out):
    return {path.relative_to(out).as_posix(): content for path, content in contents(out).items()}


def without_index(out):
    return {path: content for path, content in held(out).items() if path != INDEX}


def test_what_is_no_longer_needed_goes_and_the_users_files_stay(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "src" / "mine.c").write_bytes(b"mine")
    (tmp_path / "same").unlink()
    write(tmp_path, NEW)
    assert without_index(tmp_path) == NEW | {"src/mine.c": b"mine"}
    assert not (tmp_path / "gone").exists()


@pytest.mark.parametrize("path", ["src/a.c", "gone/b.c", "same", "image", "src/c.c"])
def test_an_edit_or_a_file_in_the_way_stops_everything(path, tmp_path):
    write(tmp_path, OLD)
    (tmp_path / path).write_bytes(b"mine")
    before = held(tmp_path)
    with pytest.raises(InputError, match=f"your changes in .*: {path}\\."):
        write(tmp_path, NEW)
    assert held(tmp_path) == before


def test_so_does_a_folder_or_a_link_in_a_files_place_and_a_file_in_a_folders(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("nowhere")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="folder, link, file/a"):
        write(tmp_path, dict.fromkeys(["folder", "link", "file/a"], b"new"))


def test_an_index_cannot_have_a_file_outside_the_folder_removed(tmp_path):
    out = tmp_path / "out"
    write(out, OLD)
    digest = json.loads((out / INDEX).read_text())["digests"]["same"]
    (out / INDEX).write_text(json.dumps({"digests": {"../same": digest}}))
    shutil.copy(out / "same", tmp_path)
    write(out, {})
    assert (tmp_path / "same").exists()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("earlier", [None, OLD])
@pytest.mark.parametrize("later", [OLD, NEW, NEWER])
def test_after_a_kill_at_any_file_the_next_write_is_whole(earlier, later, tmp_path, monkeypatch):
    write_whole = storage.write_whole
    for lasts in count():
        out, writes = tmp_path / str(lasts), count()
        if earlier:
            write(out, earlier)

        def dying(path, content, is_lasting=False, lasts=lasts, writes=writes):
            if next(writes) == lasts:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.with_name(f".{path.name}.1.part").write_bytes(content[:1])
                raise Killed
            write_whole(path, content)

        with monkeypatch.context() as patched:
            patched.setattr(storage, "write_whole", dying)
            try:
                write(out, NEW)
                break
            except Killed:
                pass
        if lasts > 1:
            (out / "src/a.c").write_bytes(b"mine")
            with pytest.raises(InputError, match="your changes"):
                write(out, later)
            (out / "src/a.c").write_bytes(NEW["src/a.c"])
        write(out, later)
        assert without_index(out) == later
    assert lasts > 3


def test_an_export_that_was_cut_short_is_not_read_but_can_be_finished(first, tmp_path):
    out = shutil.copytree(first.export, tmp_path / "fw")
    (out / UNFINISHED).write_text("{}")
    with pytest.raises(InputError, match="cut short"):
        Export(out)
    first.write(out)
    assert held(out) == held(first.export)


def test_an_edit_to_any_file_of_an_export_is_seen(first, tmp_path):
    out = shutil.copytree(first.export, tmp_path / "fw")
    paths = held(out)
    for path, content in paths.items():
        edit = content.replace(b'"trial": 0', b'"trial": 1') if path == MANIFEST else content + b" "
        (out / path).write_bytes(edit)
    with pytest.raises(InputError) as refusal:
        first.write(out)
    assert set(str(refusal.value).split(": ")[1].split(". Move")[0].split(", ")) == set(paths)


def test_a_checkout_with_the_line_ends_of_windows_is_no_edit(first, second, tmp_path):
    out = shutil.copytree(first.export, tmp_path / "fw")
    for path, content in contents(out).items():
        if b"\0" not in content:  # as git tells text
            path.write_bytes(content.replace(b"\n", b"\r\n"))
    assert verify(Export(out)).mismatch is None
    second.write(out, "wake")
    found = {path: content.replace(b"\r\n", b"\n") for path, content in held(out).items()}
    assert found == {path: c.replace(b"\r\n", b"\n") for path, c in held(second.export).items()}


def test_the_same_study_gives_the_same_bytes_anywhere(second, tmp_path):
    elsewhere = tmp_path / "é lsewhere"
    shutil.copytree(second.folder / "study", elsewhere / "copy")
    settings = {"KWSNAS_CACHE": tmp_path / "empty cache", "PYTHONHASHSEED": 7, "TZ": "Asia/Tokyo"}
    settings |= {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    command = ["export", "copy", "--pick", 0, "--prefix", "wake", "--out", "out"]
    run(sys.executable, "-m", "kwsnas", *command, cwd=elsewhere, **settings)
    assert held(elsewhere / "out") == held(second.export)
