"""lib2vec's facet documents: a text's words, grouped by spaCy's tags and entities."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from hf_likeability.models.import_utils import load_spacy_pipeline
from hf_likeability.similarity import FACETS

PIPELINES = {"en": "en_core_web_sm", "de": "de_core_news_sm"}
_COMPONENTS = ("tok2vec", "tagger", "morphologizer", "attribute_ruler", "lemmatizer", "ner")
_FACET_BY_ENTITY = {"GPE": "location", "LOC": "location", "FAC": "location"}
_FACET_BY_ENTITY |= {"DATE": "time", "TIME": "time", "EVENT": "time"}
_FACETS_BY_TAG = {"ADJ": ("atmosphere",), "ADV": ("atmosphere", "plot"), "VERB": ("plot",)}
# spaCy's memory grows with the length of a text, so the text is split into chunks at spaces.
_CHUNK = re.compile(r"\S.{0,3000}(?:\n|\Z)|\S.{0,3000}(?: |\Z)|\S{1,3000}", re.DOTALL)

# These nouns replace date entities, which the German pipeline lacks, and the non-free GermaNet.
_GERMAN_NOUNS = {
    "time": """januar februar märz april mai juni juli august september oktober november dezember
        montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag frühling frühjahr
        sommer herbst winter morgen vormittag mittag nachmittag abend nacht mitternacht dämmerung
        sekunde minute stunde uhr tag woche monat jahr jahrzehnt jahrhundert augenblick zeit
        weihnachten ostern pfingsten vergangenheit gegenwart zukunft krieg schlacht revolution""",
    "location": """haus zimmer stube kammer saal küche keller hof garten schloss schloß burg turm
        kirche kloster kapelle schule theater wirtshaus gasthof hotel bahnhof fabrik mühle hütte
        stall wohnung büro gefängnis stadt dorf straße gasse markt platz brücke weg land feld wiese
        wald heide berg gebirge hügel tal thal fluss fluß bach see meer ufer strand insel hafen""",
}
GERMAN_DESCRIPTORS = {
    (noun, "NOUN"): facet for facet, nouns in _GERMAN_NOUNS.items() for noun in nouns.split()
}

# The facet of each (lemma, part of speech) that denotes a location, a time or an emotion.
Descriptors = Mapping[tuple[str, str], str]
FacetDocuments = dict[str, list[str]]


class Token(NamedTuple):
    """A tagged word. `word` and `lemma` are in lower case."""

    word: str
    lemma: str
    tag: str
    entity: str
    is_stop: bool


def truncate_words(prose: str, max_words: int) -> str:
    """Truncate a text after a whitespace-delimited word.

    Args:
        prose: The cleaned text.
        max_words: The number of words to keep; 0 keeps all of them.

    Returns:
        A prefix of `prose`.
    """
    words = re.finditer(r"\S+", prose)
    last_word = next(islice(words, max_words - 1, None), None) if max_words else None
    return prose[: last_word.end()] if last_word else prose


def load_pipeline(language: str) -> Any:
    """Load a spaCy pipeline.

    Args:
        language: A key of `PIPELINES`.

    Returns:
        The pipeline, which is cached in memory.
    """
    return load_spacy_pipeline(PIPELINES[language], _COMPONENTS)


def tag_tokens(prose: str, language: str) -> Iterator[Token]:
    """Tag a text with spaCy.

    Args:
        prose: The cleaned text.
        language: A key of `PIPELINES`.

    Returns:
        An iterator over its words, without punctuation.
    """
    chunks = (" ".join(chunk.split()) for chunk in _CHUNK.findall(prose))
    for document in load_pipeline(language).pipe(chunks, batch_size=2):
        for word in document:
            if not word.is_punct:
                yield Token(
                    word.lower_, word.lemma_.lower(), word.pos_, word.ent_type_, word.is_stop
                )


def get_facets(token: Token, descriptors: Descriptors) -> set[str]:
    """Assign a word to facets by its tag, entity type and lemma.

    Args:
        token: The tagged word.
        descriptors: The result of `load_descriptors`.

    Returns:
        A subset of `FACETS` that includes "raw".
    """
    facets = {"raw", *_FACETS_BY_TAG.get(token.tag, ())}
    if token.is_stop:
        facets.add("style")
    candidates = (_FACET_BY_ENTITY.get(token.entity), descriptors.get((token.lemma, token.tag)))
    return facets.union(filter(None, candidates))


def build_facet_documents(tokens: Iterable[Token], descriptors: Descriptors) -> FacetDocuments:
    """Group a book's words by facet.

    Args:
        tokens: The result of `tag_tokens`.
        descriptors: The result of `load_descriptors`.

    Returns:
        Each facet's words, in the order of `tokens`.
    """
    documents: FacetDocuments = {facet: [] for facet in FACETS}
    for token in tokens:
        for facet in get_facets(token, descriptors):
            documents[facet].append(token.word)
    return documents
