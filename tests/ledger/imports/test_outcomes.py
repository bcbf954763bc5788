"""`outcome import`, on synthetic spreadsheets."""

import pytest

from evidence_ledger import Ledger, Malformed, Refused
from evidence_ledger.formats import dates, spreadsheet
from support import outcomes
from support.service import serving

CLEAN = "run,outcome,escaped_defect,observed_at\nré,failed,true,2026-01-13\nb,succeeded,,2026-01-14\n"
TABLE = "SELECT run, outcome, escaped_defect, substr(observed_at, 1, 10) FROM run_outcomes ORDER BY run"


@pytest.fixture
def load(ledger, tmp_path):
    ledger.append_many([*outcomes.completed("ré"), *outcomes.completed("b")])

    def loaded(content, into=ledger, **options):
        (tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return into.import_outcomes(tmp_path / "in.csv", **options)

    return loaded


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").replace("é", "e\u0301"),
        "sep=;\nOutcomes of January;;;\n\n" + CLEAN.replace(",", ";") + ";;;\n",
        'Date,Notes, Run ,Outcome,Escaped defect?\n13/01/2026,"a,\nb",ré,Failed,YES\n'
        '"Jan 14, 2026",,b,SUCCEEDED,n/a',
    ],
)
def test_a_file_as_it_is_really_saved_gives_the_same_outcomes(ledger, load, content):
    assert load(content).recorded == 2
    assert list(ledger.query(TABLE).rows) == [
        ("b", "succeeded", None, "2026-01-14"),
        ("ré", "failed", 1, "2026-01-13"),
    ]
    assert (load(content).recorded, load(CLEAN).known) == (0, 2)


@pytest.mark.parametrize(
    ("row", "error", "said"),
    [
        ("b,fine,,", Malformed, "line 4: outcome: should be 'succeeded'"),
        ("b,failed,perhaps,", Malformed, "line 4: escaped_defect: 'perhaps'"),
        ("b,failed,,02/03/2026", Malformed, "line 4: .*2026-02-03 or 2026-03-02.*--date-order"),
        ("b,failed,,2026-02-03 10:00", Malformed, "line 4: .*--timezone"),
        ("b,failed,,46035", Malformed, "line 4: observed_at: '46035' is not a date"),
        ("b,failed,,,more", Malformed, "line 4: has more cells"),
        ('b,"failed', Malformed, "line 4: is not CSV"),
        (",failed,,", Malformed, "line 4: names no run"),
        ("ré,succeeded,,", Malformed, "line 4: 'ré' has another outcome in line 2"),
        ("c,failed,,", Refused, "outcome.no_run: line 4"),
        ("b,failed,,2026-01-09", Refused, "hindsight.outcome_predates_claim: line 4"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(ledger, load, row, error, said):
    with pytest.raises(error, match=said):
        load(f"run,outcome,escaped_defect,observed_at\nré,failed,,\n\n{row}\n")

    assert len(list(ledger.log())) == 8


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("name,outcome\nb,failed", "no header line"),
        ("run,result\nb,failed", "no column named outcome"),
        ("run,outcome,escaped_defects\nb,failed,1", "rename it to escaped_defect"),
        ("run,outcome,date,observed_at\nb,failed,,", "are both observed_at"),
        ("run,outcome,cost_usd\nb,failed,2", "only a plan's outcome"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(load, content, said):
    with pytest.raises(Malformed, match=said):
        load(content)


def test_options_settle_what_a_date_leaves_open(ledger, load):
    load("run,outcome,date\nb,failed,2/3/26 1:30 PM", date_order="mdy", timezone="America/New_York")

    assert ledger.status("b").outcome.observed_at == "2026-02-03T18:30:59.999999Z"


def test_plans_take_arms_and_costs_and_a_reason_amends_once_through_a_service(ledger, load, tmp_path):
    plan_id = ledger.record_plan("router", "t", "small", "large").plan_id
    heads = "run;plan_id;arm;outcome;escaped_defect;cost_usd\n"
    first = f"{heads};{plan_id};small;succeeded;;0,25\n;{plan_id};large;failed;;1.200,5\nb;;;succeeded\nré"
    later = f"{heads};{plan_id};small;;yes\n;{plan_id};large;succeeded\nb;;;failed"

    with serving(tmp_path / "evidence.db") as service, Ledger.open(service.url) as remote:
        assert (load(first, remote).blank, remote.compare().groups[0].only_selection) == (1, 1)
        with pytest.raises(Refused, match="duplicate: line 2"):
            load(f"{heads}b;;;failed", remote)
        assert [load(later, remote, reason="Rerun").recorded for _ in range(2)] == [3, 0]

    (compared,) = ledger.compare().groups
    assert (compared.only_selection, compared.amended, compared.costs["project_spend_usd"].baseline) == (
        0,
        1,
        1200.5,
    )
    assert ledger.plan(plan_id).status.escaped_defect is True


def test_the_command_reads_a_pipe_and_names_the_columns_that_it_left(load, shell):
    done = shell("outcome", "import", "-", stdin="run,outcome,Owner\nb,failed,web")

    assert done.out == "Recorded 1 outcome.\nColumns not read: Owner.\n"


@pytest.mark.parametrize(
    ("cell", "separator", "value"),
    [
        ("$1.50", ",", 1.5),
        ("1.234", ",", 1.234),
        ("0,125", ";", 0.125),
        ("1,234.5", ",", 1234.5),
        ("1 234", ";", 1234),
        ("1E-3", ",", 0.001),
    ],
)
def test_numbers(cell, separator, value):
    assert spreadsheet.number(cell, separator) == value


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";"), ("€2", ",")])
def test_a_number_that_could_be_another_is_refused(cell, separator):
    with pytest.raises(ValueError, match=cell):
        spreadsheet.number(cell, separator)


@pytest.mark.parametrize("text", ["2026/01/13", "13.01.2026", "1/13/26", "13-Jan-26", "13 January 2026"])
def test_a_day_with_one_reading_needs_no_option(text):
    assert dates.read(text) == ("2026-01-13T00:00:00.000000Z", "day")


def test_a_subjects_row_serves_each_plan_that_has_its_arm(ledger, load):
    ledger.append_many([outcomes.predicted("t"), outcomes.predicted("t", "other", choice="medium")])
    rows = "Subject,Arm,Outcome,cost_usd\nT,Small,failed,0.1\nt,large,succeeded,1\nt,huge,failed,9\n"

    done = load(rows)

    assert (done.recorded, done.unplanned_arms) == (3, {"huge": 1})
    assert [plan.arms for plan in ledger.status("t").plans] == [
        {"small": "failed", "large": "succeeded"},
        {"large": "succeeded"},
    ]
    assert (load(rows).recorded, load(rows).known) == (0, 3)
    assert load(rows.replace("failed,0.1", "succeeded,0.1"), reason="Graded again").recorded == 1


@pytest.mark.parametrize(
    ("row", "error", "said"),
    [
        ("absent,small,failed", Refused, "line 3: no plan is recorded for the subject 'absent'"),
        ("T,small,succeeded", Malformed, "line 3: .* has another outcome in line 2"),
    ],
)
def test_a_bad_row_of_a_subject_is_named_and_nothing_is_written(ledger, load, row, error, said):
    ledger.append(outcomes.predicted("t"))

    with pytest.raises(error, match=said):
        load(f"subject,arm,outcome\nt,small,failed\n{row}\n")

    assert ledger.status("t").plans[0].arms == {}


def test_a_subject_beside_a_run_is_only_a_remark(ledger, load):
    load("run,subject,outcome\nb,Fix the login,failed\n")

    assert ledger.status("b").outcome.outcome == "failed"


def test_an_append_token_imports_by_subject(load, tmp_path, monkeypatch):
    with serving(tmp_path / "served.db") as service:
        service.ledger.append(outcomes.predicted("é"))
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token("ci", "append"))
        with Ledger.open(service.url) as remote:
            load("subject,outcome\ne\u0301,failed\n", remote)

        assert service.ledger.status("é").plans[0].outcome == "failed"
