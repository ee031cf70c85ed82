import pytest

from hf_likeability.corpora.authors import format_catalog_authors, get_author_keys
from hf_likeability.corpora.splits import find_shared_author_pairs


def are_linked(first, second):
    return any(a != b for a, b in find_shared_author_pairs([first, second]))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Brontë, Emily, 1818-1848", " emily BRONTE"),
        ("Lawrence, D. H. (David Herbert)", "D.H. Lawrence"),
        ("Le Guin, Ursula K.", "Ursula K. Le Guin"),
        ("King, Martin Luther, Jr.", "Martin Luther King, Jr., Bo Park"),
        ("Conrad, Joseph; Ford, Ford", "Ann Lee & Ford Ford"),
        ("Ann Lee, Bo Park", "Park, Bo"),
        ("Ann Lee, Bo Park", "Cy Orr, Ann Lee"),
        ("Ann Lee, Bo Park, and Cy Orr", "Bo Park"),
        ("Lee, Ann, Park, Bo", "Bo Park"),
        ("Ann Lee/Bo Park", "Ann Lee WITH Cy Orr"),
        ("['Ann Lee', 'Bo Park']", "Bo Park"),
        ("Homer, Virgil", "Virgil"),
    ],
)
def test_credits_that_share_a_person_are_linked(first, second):
    assert are_linked(first, second)
    assert are_linked(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Lee, Ann", "Lee, Bo"),
        ("Lee, Mary Ann", "Park, Mary Ann"),
        ("Van Dyke, Henry J.", "Van Dyke, John C."),
        ("Ann Lee, Jr.", "Bo Park, Jr."),
        ("Ann Lee, Jr.", "Ann Lee"),
        ("Anonymous", "Anonymous"),
        ("N/A", "N/A"),
        (None, None),
    ],
)
def test_different_or_unknown_persons_are_not_linked(first, second):
    assert not are_linked(first, second)


def test_last_first_is_one_person():
    assert get_author_keys("Lee, Ann") == get_author_keys("Ann Lee") == ["ann lee"]


def test_catalog_credit_loses_dates_and_editors():
    credit = "Aesop, 621? BCE-565? BCE; Jacobs, J., 1854-1916 [Editor]"
    assert format_catalog_authors(credit) == "Aesop"
