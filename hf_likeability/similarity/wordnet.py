"""Words for locations, times and emotions, from the files of WordNet 3."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hf_likeability.models.errors import InputError
from hf_likeability.similarity.tagging import GERMAN_DESCRIPTORS, Descriptors

# WordNet's lexicographer files: noun.location, noun.time, noun.feeling, verb.emotion
# and verb.perception.
_FACET_BY_FILE = {15: "location", 28: "time", 12: "atmosphere", 37: "atmosphere", 39: "atmosphere"}
# Every hyponym of these nouns belongs to the facet too. "#n" selects the nth sense.
_HYPERNYMS_BY_FACET = {
    "location": """building housing room geological_formation body_of_water dry_land road
        forest place_of_business establishment#4 facility plot_of_land""",
    "time": "military_action revolution#2",
}
_TAGS = {"noun": "NOUN", "verb": "VERB"}


def load_descriptors(language: str, wordnet: str | Path | None) -> Descriptors:
    """Load the words that extend the facets of `language`.

    Args:
        language: "en" or "de". German uses a built-in list.
        wordnet: The directory of WordNet's files, or None for no English words.

    Returns:
        The facet of each (lemma, part of speech).

    Raises:
        InputError: If `wordnet` does not hold WordNet's files.
    """
    if language == "de":
        return GERMAN_DESCRIPTORS
    return _read_wordnet(Path(wordnet)) if wordnet else {}


@cache
def _read_wordnet(directory: Path) -> Descriptors:
    """Assigns each word by its most frequent sense."""
    try:
        return dict(
            pair
            for part_of_speech in _TAGS
            for pair in _read_descriptors(directory, part_of_speech)
        )
    except (OSError, ValueError, LookupError) as error:
        raise InputError(
            f"{directory} does not hold WordNet's index.noun, data.noun, index.verb and data.verb; "
            "Debian's wordnet-base puts them in /usr/share/wordnet"
        ) from error


def _read_descriptors(
    directory: Path, part_of_speech: str
) -> Iterator[tuple[tuple[str, str], str]]:
    senses = {
        line[0]: line[-int(line[2]) :]
        for line in _read_entries(directory / f"index.{part_of_speech}")
    }
    synsets = {line[0]: line for line in _read_entries(directory / f"data.{part_of_speech}")}
    hypernym_facets = {}
    for facet, names in _HYPERNYMS_BY_FACET.items() if part_of_speech == "noun" else ():
        for name, _, sense in (entry.partition("#") for entry in names.split()):
            if name in senses:
                hypernym_facets[senses[name][int(sense or 1) - 1]] = facet

    @cache
    def find_inherited_facet(offset: str) -> str | None:
        line = synsets[offset]
        parents = [line[index + 1] for index, field in enumerate(line) if field in ("@", "@i")]
        return hypernym_facets.get(offset) or next(
            filter(None, map(find_inherited_facet, parents)), None
        )

    for word, (first_sense, *_) in senses.items():
        inherited_facet = find_inherited_facet(first_sense) if hypernym_facets else None
        if word_facet := _FACET_BY_FILE.get(int(synsets[first_sense][1]), inherited_facet):
            yield (word, _TAGS[part_of_speech]), word_facet


def _read_entries(file: Path) -> Iterator[list[str]]:
    """The fields of each entry, without its gloss. The license's lines start with a space."""
    lines = file.read_text("latin-1").splitlines()
    return (line.partition("|")[0].split() for line in lines if line[:1].strip())
