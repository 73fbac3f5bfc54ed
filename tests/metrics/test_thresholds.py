import pytest

from heldout.metrics._thresholds import parse_rule


@pytest.mark.parametrize(
    ("threshold", "learned", "rate"),
    [
        (0.3, False, None),
        ("1e-3", False, None),
        ("cost", True, None),
        ("youden", True, None),
        ("sensitivity=0.9", True, "recall"),
        ("specificity=0.8", True, "specificity"),
        ("precision=1", True, "precision"),
    ],
)
def test_a_rule_says_whether_it_is_learned_and_which_rate_it_requires(threshold, learned, rate):
    rule = parse_rule(threshold)
    assert (rule.learned, rule.required_rate) == (learned, rate)
