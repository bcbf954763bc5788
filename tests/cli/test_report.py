import pytest

from support import history, loops


def test_it_writes_report_html_and_can_do_so_again(ledger, shell, tmp_path):
    ledger.append(loops.goal())

    assert shell("report").out.startswith("Wrote report.html")
    done = shell("report", "--json")

    size = (tmp_path / "report.html").stat().st_size
    assert done.json == {"output": "report.html", "bytes": size, "passed": True, "reasons": []}


def test_it_makes_folders_and_can_print_the_page(ledger, shell, tmp_path):
    ledger.append(loops.goal())

    shell("report", "-o", "new/folder/page.html")

    assert shell("report", "-o", "-").out == (tmp_path / "new/folder/page.html").read_text("utf-8")


@pytest.mark.parametrize("target", ["evidence.db", "evidence.db-wal", "export.jsonl", "link.html", "."])
def test_it_overwrites_nothing_but_a_page(ledger, shell, tmp_path, target):
    ledger.append(loops.goal())
    (tmp_path / "export.jsonl").write_text("{}\n")
    (tmp_path / "link.html").symlink_to("evidence.db")

    shell("report", "-o", target, code=2)

    assert (tmp_path / "export.jsonl").read_text() == "{}\n"
    assert ledger.verify().entries == 1


def test_a_tampered_ledger_gets_its_page_and_exit_code_3(ledger, shell, tmp_path):
    ledger.append_many(loops.complete_loop())
    history.tamper(tmp_path / "evidence.db", "UPDATE events SET recorder = 'x' WHERE seq = 2")

    assert "entry 2" in shell("report", code=3).err
    assert "This ledger was tampered with" in (tmp_path / "report.html").read_text("utf-8")
    assert shell("report", "--json", code=3).codes == ["ledger.tampered"]


def test_a_kept_checkpoint_strengthens_the_verdict_or_shows_a_cut(ledger, shell, tmp_path):
    ledger.append_many(loops.complete_loop())
    key = shell("keygen", "example.org/log", "--output", "log.key").out.strip()
    (tmp_path / "kept").write_text(shell("checkpoint", "--key", "log.key").out, "utf-8")
    trust = ("report", "-o", "-", "--checkpoint", "kept", "--key", key)

    assert "extends your checkpoint" in shell(*trust).out
    assert "extends your checkpoint" not in shell("report", "-o", "-").out

    history.tamper(tmp_path / "evidence.db", "DELETE FROM events WHERE seq = 4")
    assert "This ledger was tampered with" in shell(*trust, code=3).out


@pytest.mark.parametrize("as_of", ["99", "yesterday"])
def test_a_bad_point_in_time_writes_nothing(ledger, shell, tmp_path, as_of):
    ledger.append(loops.goal())

    assert "as-of" in shell("report", "--as-of", as_of, code=2).err
    assert not (tmp_path / "report.html").exists()


def test_a_missing_ledger_is_an_error_and_is_not_created(shell, tmp_path):
    assert "there is no ledger" in shell("report", code=2).err
    assert list(tmp_path.iterdir()) == []
