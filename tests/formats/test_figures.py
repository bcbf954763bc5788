import pytest

from evidence_ledger.formats.figures import amount, dollars


@pytest.mark.parametrize(
    ("value", "plain", "money"),
    [
        (12345.678, "12,346", "$12,345.68"),
        (1.5, "1.5", "$1.50"),
        (0.10912, "0.109", "$0.109"),
        (0.000012345, "0.0000123", "$0.0000123"),
        (-0.75, "-0.75", "-$0.75"),
        (100, "100", "$100.00"),
        (0, "0", "$0.00"),
    ],
)
def test_no_amount_has_an_exponent(value, plain, money):
    assert (amount(value), dollars(value)) == (plain, money)
