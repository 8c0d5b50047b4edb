import errno
import os

import pytest

import meeplezoo as mz
from meeplezoo.envs.storage import folders

import toys  # noqa: F401


def play(folder):
    return mz.tournament("bluff", ["random"] * 2, games=4, out=folder)


def test_what_systems_leave_in_a_folder_does_not_make_it_used(tmp_path):
    clutter = [tmp_path / name for name in (".DS_Store", "._x", "Thumbs.db", "Desktop.ini")]
    for path in clutter:
        path.touch()
    (tmp_path / "lost+found").mkdir()
    play(tmp_path)
    assert all(path.exists() for path in clutter)


@pytest.mark.parametrize("name", ["notes.txt", ".env", ".notes.original.tmp"])
def test_any_other_file_does(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(FileExistsError, match="is in use"):
        folders.check_unused(tmp_path, "")


def test_drafts_are_cleared_in_each_folder_of_a_tournament(tmp_path):
    play(tmp_path)
    drafts = [tmp_path / part / ".0.html.0123abcd.tmp" for part in ("", "batches", "replays")]
    for draft in drafts:
        draft.touch()
    play(tmp_path)
    assert not any(draft.exists() for draft in drafts)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_or_fsync_holds_a_tournament(tmp_path, monkeypatch, number):
    def failing(number):
        def fail(*_):
            raise OSError(number, os.strerror(number))

        return fail

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", failing(number))
    monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))
    (tmp_path / ".lock").touch()  # as a kill on another machine leaves it
    with pytest.warns(UserWarning, match="has no locks"):
        assert play(tmp_path).games == mz.training.load_tournament(tmp_path).games
