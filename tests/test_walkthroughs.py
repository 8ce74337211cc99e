import pytest
from walkthrough import ROOT, assert_shows, follow


@pytest.mark.parametrize("reader", ["researcher", "analyst"])
def test_the_commands_print_what_the_page_shows(reader, tmp_path):
    steps = list(follow(ROOT / "docs" / f"{reader}.md", tmp_path))
    assert sum(bool(shown) for _, shown, _ in steps) >= 6
    for _, shown, printed in steps:
        assert_shows(shown, printed)


@pytest.mark.parametrize("shown", ["It took 1,300.", "It cost 1,200.", "bids ... It"])
def test_other_words_numbers_or_order_are_noticed(shown):
    assert_shows("It ... 1,210. ... bids", printed := "It took 1,200.\nNo bids")
    with pytest.raises(AssertionError):
        assert_shows(shown, printed)
