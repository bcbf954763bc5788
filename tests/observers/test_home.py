import shutil
from concurrent.futures import ThreadPoolExecutor

from evidence_ledger.observers.home import STATE, checkout_at
from support.agents import user
from support.git import Repository, repository

__all__ = ["repository", "user"]


def test_a_new_project_in_a_deleted_ones_folder_has_a_folder_of_its_own(user, repository, tmp_path):
    first = checkout_at(Repository.init(tmp_path / "app").root).make_home()
    shutil.rmtree(tmp_path / "app")

    second = checkout_at(Repository.init(tmp_path / "app").root).make_home()

    assert second != first
    assert second.parent == first.parent == user / STATE.removeprefix("~/")


def test_a_repository_keeps_the_folder_that_an_earlier_release_named(user, repository):
    (repository.root / ".git/evidence-ledger").write_text("app-1a2b3c4d\n")

    assert checkout_at(repository.root).make_home().name == "app-1a2b3c4d"


def test_hooks_that_come_at_once_agree_on_one_folder(user, repository):
    checkout = checkout_at(repository.root)
    for _ in range(20):
        (repository.root / ".git/evidence-ledger").unlink(missing_ok=True)
        with ThreadPoolExecutor(8) as pool:
            homes = set(pool.map(lambda _: checkout.make_home(), range(8)))

        assert homes == {checkout.home}
